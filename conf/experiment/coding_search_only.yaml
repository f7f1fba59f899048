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

# Where both coding experiments differ from OpenBenchmarks' boards:
# - The prompt is our own, and the model is not told the vendor's name.
# - Every vendor's hits are cut at 1,200 characters. The board kept 8,000 of each Brave hit.
# - A spent budget is followed by one last turn without tools.
# - A URL grounds only the same page, as plugins/judges/shared/urls.py tells it. A link in retrieved text
#   counts as shown.
# - /v1 does not match /v10, either as a URL or as a token.
# - A citation must say `source:`, and a token that stands only in a comment is missing.
# - Vendor calls are retried. A failure on our side, such as a missing key or a model's outage, is left out of
#   the score instead of failing the ticket.
