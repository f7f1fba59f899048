# @package _global_
# Your own agent as a program: the question is on standard input, and the answer on standard output.
defaults:
  - override /budget: as_asked

solver:
  plugin: command
  run: null       # such as node agent.js
  answer: answer  # a JMESPath, if the output ends with a JSON object; null takes all the output
  folder: .       # in which it runs
