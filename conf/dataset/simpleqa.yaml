# @package _global_
# SimpleQA (Wei et al. 2024, OpenAI, MIT licence): 4,326 short questions of fact.
defaults:
  - override /solver: rag
  - override /judge: simpleqa

dataset:
  loader: file
  sample: 100
  url: https://openaipublic.blob.core.windows.net/simple-evals/simple_qa_test_set.csv
  sha256: feee3f7e7db3617e94e8fcf1977b756ec420ef8568f4e0fcbbe0e92e9d5fc032
  markers:
    - simple_qa_test_set
    - simpleqa_verified.csv
    - datasets/google/simpleqa-verified
    - datasets/basicv8vc/simpleqa
    - datasets/lighteval/simpleqa
    - /simpleqa/viewer
    - simpleqa · datasets
    - simpleqa-verified · datasets
