plugin: exact
