plugin: company
