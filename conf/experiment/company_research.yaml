# @package _global_
# An agent labels companies by how far they have adopted AI. Add dataset.path=FILE.
defaults:
  - override /dataset: companies
  - override /model: claude-sonnet-4-6

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      vendor: exa,linkup_standard
