# @package _global_
# SimpleQA Verified (Haas et al. 2025, Google, MIT licence): 1,000 of SimpleQA's questions, checked again.
defaults:
  - override /solver: rag
  - override /judge: simpleqa

dataset:
  loader: file
  sample: 100
  url: https://huggingface.co/datasets/google/simpleqa-verified/resolve/0dc97e0d28d8233463e005cdc4475cc2a13ba2dc/simpleqa_verified.csv
  sha256: b5db21155444763543fe31b67e7cf28ce2bb225742a5b889421c5f182e2f92f5
  markers:
    - simple_qa_test_set
    - simpleqa_verified.csv
    - datasets/google/simpleqa-verified
    - datasets/basicv8vc/simpleqa
    - datasets/lighteval/simpleqa
    - /simpleqa/viewer
    - simpleqa · datasets
    - simpleqa-verified · datasets
