plugin: entities
