plugin: direct
