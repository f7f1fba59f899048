# @package _global_
# The coding board's rows for search with fetch.
defaults:
  - override /dataset: tickets
  - override /model: gpt-5.6-sol
  - override /budget: search_fetch

repeats: 3

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      vendor: >-
        parallel_basic,parallel_advanced,exa_auto,exa_deep,tavily_basic,tavily_advanced,linkup_standard,perplexity_high,
        firecrawl,tinyfish,nimble_lite,nimble_standard,you_highlights,you_highlights_core
      vendor.perplexity_high.fetch_by: search  # as on the board
