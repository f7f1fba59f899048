plugin: draft
