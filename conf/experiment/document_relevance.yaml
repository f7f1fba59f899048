# @package _global_
# One search, then a model judges each of 10 uncut hits.
defaults:
  - override /dataset: document_relevance
  - override /solver: retrieve
  - override /judge: relevance
  - override /budget: ten_uncut

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      vendor: tavily_evals,exa_evals,brave_evals,serper_evals,perplexity_search_evals
