# @package _global_
# A dataset in Braintrust: `input` holds the question and `expected` the answer.
defaults:
  - override /solver: rag
  - override /judge: simpleqa

dataset:
  loader: braintrust
  title: null     # its name there
  project: null   # needed only if several projects have a dataset of that name
  columns:
    earlier_messages: true  # of a conversation, as the input `messages`
