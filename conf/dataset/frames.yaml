# @package _global_
# FRAMES (Krishna et al. 2024, Google, Apache-2.0): 824 questions that join facts from several Wikipedia pages.
# It is graded by our SimpleQA judge, not by its own.
defaults:
  - override /solver: agent
  - override /judge: simpleqa
  - override /budget: search_fetch

dataset:
  loader: file
  sample: 100
  url: https://huggingface.co/datasets/google/frames-benchmark/resolve/58d9fb6330f3ab1316d1eca12e5e8ef23dcc22ef/test.tsv
  sha256: 4255093c93b595b5b04c7c8dde290b48ec87d72ca0fb0b760d9dd02740d669ff
  markers:
    - google/frames-benchmark
    - /frames-benchmark/viewer
    - frames-benchmark · datasets
    - wikipedia_link_11+
