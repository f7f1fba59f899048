# @package _global_
# Your own coding tickets.
defaults:
  - override /solver: coding
  - override /judge: ticket

dataset:
  loader: tickets
  path: null  # a catalog, its folder or a JSON Lines file; null for the tree under DATASETS_ROOT
