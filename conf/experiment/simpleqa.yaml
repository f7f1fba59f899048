# @package _global_
# One search, then the model reads 10 uncut hits, or an answer-only vendor's answer.
defaults:
  - override /dataset: simpleqa
  - override /budget: ten_uncut

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      vendor: tavily_evals,exa_evals,brave_evals,serper_evals,perplexity_search_evals,sonar
