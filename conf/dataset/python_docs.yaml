# @package _global_
# The demo's model-written questions about Python. Each names the page of vendor=local that answers it.
defaults:
  - override /solver: rag
  - override /judge: contains

dataset:
  loader: file
  path: bundled:python_docs.jsonl
