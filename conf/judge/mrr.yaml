plugin: sources
metric: mrr
k: 10
