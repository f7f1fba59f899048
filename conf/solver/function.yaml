# @package _global_
# Your own agent as a Python function of (question, tools).
defaults:
  - override /budget: as_asked

solver:
  plugin: function
  function: null  # FILE.py:NAME or MODULE:NAME
  folder: .       # in which it runs
