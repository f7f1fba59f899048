# @package _global_
# SealQA's Seal-0 (Pham et al. 2025, Apache-2.0): 111 questions whose search results conflict or mislead.
# The publisher refreshes the answers, so there is no checksum. Put a revision in dataset.url to pin one.
defaults:
  - override /solver: agent
  - override /judge: simpleqa
  - override /budget: search_only

dataset:
  loader: file
  url: https://huggingface.co/datasets/vtllms/sealqa/resolve/main/seal-0.parquet
  markers: [sealqa]
