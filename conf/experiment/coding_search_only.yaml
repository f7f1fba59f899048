# @package _global_
# The coding board's rows for search alone.
defaults:
  - override /dataset: tickets
  - override /model: gpt-5.6-sol
  - override /budget: search_only

repeats: 3

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      vendor: >-
        parallel_turbo,parallel_fast,exa_fast,exa_instant,tavily_fast,brave,linkup_fast,perplexity_low,
        firecrawl,tinyfish,nimble_lite,nimble_standard,you_highlights,you_highlights_core
