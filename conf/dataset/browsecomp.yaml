# @package _global_
# BrowseComp (Wei et al. 2025, OpenAI, MIT licence): 1,266 questions that take long searches.
# Its authors ask that the plain text never appear online, so it is private.
# It is graded by our SimpleQA judge, not by its own.
defaults:
  - override /solver: agent
  - override /judge: simpleqa
  - override /budget: search_fetch

dataset:
  loader: browsecomp
  sample: 100
  private: true
  url: https://openaipublic.blob.core.windows.net/simple-evals/browse_comp_test_set.csv
  sha256: 7b24471cd5b3eb2a46830a14802b5c029ea62f488ff75a0f88af7923d1454abf
  markers:
    - browsecomp:26b5c67b
    - browse_comp_test_set
    - datasets/smolagents/browse_comp
    - datasets/tevatron/browsecomp
    - /browsecomp/viewer
    - browsecomp · datasets
