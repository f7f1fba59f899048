# @package _global_
# SealQA's Seal-Hard (Pham et al. 2025, Apache-2.0): 254 questions, among them all of Seal-0.
# The publisher refreshes the answers. For the latest, put `main` in place of the revision in dataset.url.
defaults:
  - override /solver: agent
  - override /judge: simpleqa

dataset:
  loader: file
  sample: 100
  url: https://huggingface.co/datasets/vtllms/sealqa/resolve/0c298f519c871579c75920189b3858da29fe2c81/seal-hard.parquet
  markers:
    - sealqa:4b96438a
    - vtllms/sealqa
    - /sealqa/viewer
    - sealqa · datasets
