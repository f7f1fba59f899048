# @package _global_
# One search, then the model reads 10 uncut hits, or an answer-only vendor's answer.
defaults:
  - override /dataset: simpleqa
  - override /budget: ten_uncut

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      vendor: tavily_evals,exa_evals,brave_evals,serper_evals,perplexity_search_evals,sonar

# Where this differs from tavily-search-evals:
# - The questions are a seeded sample of 100. The original takes all 4,326, or a sample that cannot be drawn
#   again.
# - The reader sees each hit's URL, title and text. The original shows source and text, and drops a hit
#   without text.
# - The reader has the model's default temperature, and may say that it does not know. The original's reader
#   has temperature 0 and no way to decline.
# - An unreadable grade is asked for again, and then left unscored. The original counts one as not attempted.
# - A failed search is retried, and then is a miss. The original answers from no documents, or leaves the
#   question out.
# - Retrieved tokens are the characters shown to the reader, divided by 4. The original uses tiktoken's count
#   of the hits' text, and 0 for a vendor that only answers.
