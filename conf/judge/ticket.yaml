plugin: ticket
