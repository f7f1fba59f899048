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

# Where this differs from tavily-search-evals:
# - The judge is a model of your choice, with our prompt. The original uses QuotientAI's hosted detector,
#   which appears to have shut down, and whose prompt we could not find.
# - The judge sees URL, title and text. The original's judge sees the vendor's whole result object.
# - Vendors are ranked by the mean share for each query, with the pooled share beside it. The original ranks
#   by the share pooled over all documents.
# - A query that fails or has no hits scores 0. In the original it costs the vendor nothing.
# - A document that was left unjudged leaves its query unscored, until `resume` judges it. The original counts
#   one as irrelevant.
