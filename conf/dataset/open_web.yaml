# @package _global_
# Thirty model-written questions of settled fact, for a first run against the web. Too easy to rank vendors.
defaults:
  - override /solver: rag
  - override /judge: contains

dataset:
  loader: file
  path: bundled:open_web.jsonl
