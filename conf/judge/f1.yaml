plugin: f1
