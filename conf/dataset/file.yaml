# @package _global_
# Your own questions: CSV, TSV, xlsx, JSON, JSON Lines, YAML, Parquet, or text with one on each line.
defaults:
  - override /solver: rag
  - override /judge: simpleqa

dataset:
  loader: file
  path: null
  columns:
    earlier_messages: true  # of a conversation, as the input `messages`
