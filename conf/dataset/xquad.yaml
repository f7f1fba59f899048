# @package _global_
# XQuAD in English (Artetxe, Ruder and Yogatama 2019, CC BY-SA 4.0): 1,190 questions on 240 paragraphs.
# Many make sense only beside their paragraph, so it suits vendor=local over the same file, not the web.
defaults:
  - override /solver: rag
  - override /judge: contains

dataset:
  loader: file
  sample: 100
  url: https://raw.githubusercontent.com/google-deepmind/xquad/7d30520c717524000f0d9d2f9c10a069acd9d285/xquad.en.json
  sha256: e4c57d1c9143aaa1c5d265ba5987a65f4e69528d2a98f29d6e75019b10344f29
  markers:
    - xquad.en.json
    - datasets/google/xquad
    - google-deepmind/xquad
    - squad-explorer/explore
    - squad-explorer/dataset
    - datasets/rajpurkar/squad
