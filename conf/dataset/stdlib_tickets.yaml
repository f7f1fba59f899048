# @package _global_
# Model-written example tickets on Python's standard library. vendor=local finds all that they need.
defaults:
  - override /solver: coding
  - override /judge: ticket

dataset:
  loader: tickets
  path: bundled:stdlib_tickets
