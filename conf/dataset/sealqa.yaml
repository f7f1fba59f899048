# @package _global_
# SealQA's Seal-0 (Pham et al. 2025, Apache-2.0): 111 questions whose search results conflict or mislead.
# The publisher refreshes the answers. For the latest, put `main` in place of the revision in dataset.url.
defaults:
  - override /solver: agent
  - override /judge: simpleqa

dataset:
  loader: file
  url: https://huggingface.co/datasets/vtllms/sealqa/resolve/0c298f519c871579c75920189b3858da29fe2c81/seal-0.parquet
  markers:
    - sealqa:4b96438a
    - vtllms/sealqa
    - /sealqa/viewer
    - sealqa · datasets
