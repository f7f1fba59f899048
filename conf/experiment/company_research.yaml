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

# Where this differs from search-backend-benchmark:
# - The prompt names no company. Its prompt gives two of its sample companies with their labels.
# - The budget is 10 searches of 5 hits, and 4 subdomain checks. It allows about 10 tool calls of either kind,
#   and 3 hits unless the model asks for more.
# - A hit shows 300 characters. It shows 80.
# - Expected labels are scored. It does not use them.
# - Agreement compares only trials that have a label. There, two missing labels agree.
# - A failed search is retried, and then the agent is told and goes on. There it ends that company's run.
# - Costs are each model's and vendor's own, or unknown. It has one price for any model, and Linkup is free.
# - Time is that of the calls alone. It includes waiting on rate limits.
