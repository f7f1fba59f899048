# @package _global_
# Real searches over Python's own documentation, with no key and no network.
defaults:
  - override /dataset: python_docs
  - override /model: lexical

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      vendor: local,local_titles,none
