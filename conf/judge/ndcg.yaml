plugin: sources
metric: ndcg
k: 10
