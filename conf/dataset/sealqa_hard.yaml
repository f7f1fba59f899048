# @package _global_
# SealQA's Seal-Hard (Pham et al. 2025, Apache-2.0): 254 questions, among them all of Seal-0.
# The publisher refreshes the answers, so there is no checksum. Put a revision in dataset.url to pin one.
defaults:
  - override /solver: agent
  - override /judge: simpleqa
  - override /budget: search_only

dataset:
  loader: file
  sample: 100
  url: https://huggingface.co/datasets/vtllms/sealqa/resolve/main/seal-hard.parquet
  markers: [sealqa]
