plugin: retrieve
