plugin: sources
metric: recall
k: 5
