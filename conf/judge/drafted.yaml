plugin: drafted
