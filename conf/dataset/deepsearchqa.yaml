# @package _global_
# DeepSearchQA (Google DeepMind, Apache-2.0): 900 questions that take several searches, most for a list.
# It is graded by our own prompt, with the same scores as the original.
defaults:
  - override /solver: agent
  - override /judge: parts
  - override /budget: search_fetch

dataset:
  loader: file
  sample: 100
  url: https://huggingface.co/datasets/google/deepsearchqa/resolve/b2623f8653065c2672de6d941fc5434cd652376c/DSQA-full.csv
  sha256: 25d48dcf7efa872e5467032e8b8eedf38d301f59a252d0da95cda584baa78396
  markers:
    - dsqa-full
    - google/deepsearchqa
    - deepmind/deepsearchqa
    - /deepsearchqa/viewer
    - deepsearchqa · datasets
