# @package _global_
# Your own questions whose answer is a set of companies.
defaults:
  - override /solver: agent
  - override /judge: entities
  - override /budget: multihop

dataset:
  loader: multihop
  path: null
