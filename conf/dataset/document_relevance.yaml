# @package _global_
# Tavily's document-relevance set (Tavily AI 2025, MIT licence): 1,000 model-written questions.
# They were drafted from pages that Exa, Tavily and Perplexity returned, which may favour those three.
defaults:
  - override /solver: retrieve
  - override /judge: relevance
  - override /budget: ten_uncut

dataset:
  loader: file
  sample: 100
  url: https://raw.githubusercontent.com/tavily-ai/tavily-search-evals/HEAD/datasets/document_relevance_dynamic_test_set.json
  markers:
    - document_relevance_dynamic_test_set
