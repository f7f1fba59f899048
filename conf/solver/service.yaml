# @package _global_
# Your own agent as a web service, which is started with PORT set and is POSTed each question.
defaults:
  - override /budget: as_asked

solver:
  plugin: service
  run: null       # such as uvicorn app:app --port $PORT
  path: /
  request: null   # {question: $question, inputs: $inputs}
  answer: answer  # a JMESPath into its reply
  copies: 2       # for each cell; each has one trial at a time
  folder: .       # in which it runs
