plugin: agent
