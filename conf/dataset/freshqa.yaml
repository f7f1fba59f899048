# @package _global_
# FreshQA (Vu et al. 2023, Apache-2.0): questions whose answers change, and some with a false premise.
# Each edition is a new Google Sheet: save the latest as CSV or xlsx, and give it as dataset.path.
# Old editions go stale. Every row is read, not only the 500 of the test split.
defaults:
  - override /solver: rag
  - override /judge: simpleqa

dataset:
  loader: file
  sample: 100
  homepage: https://github.com/freshllms/freshqa
  markers:
    - freshllms/freshqa
    - freshqa_test_set
    - /freshqa/viewer
    - freshqa · datasets
