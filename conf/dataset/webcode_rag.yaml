# @package _global_
# WebCode's RAG set (Exa Labs 2025, MIT licence): 307 questions on technical documentation.
# It was written by a search vendor.
defaults:
  - override /solver: rag
  - override /judge: simpleqa

dataset:
  loader: file
  sample: 100
  url: https://raw.githubusercontent.com/exa-labs/benchmarks/5729a4e2002d9314c2641ea4bc09e5ec7caa8ea5/webcode-benchmark/data/rag/code_rag.jsonl
  sha256: 9aa83266452b348d1a5bcf322f883974bfb07a01be5215d61271e39b5e018587
  markers:
    - webcode-benchmark/data
    - code_rag.jsonl
