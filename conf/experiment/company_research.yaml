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
# - The prompt names no company. The original's prompt gives two of its sample companies with their labels.
# - The budget is 10 searches of 5 hits, and 4 subdomain checks. The original allows about 10 tool calls of
#   either kind, and 3 hits unless the model asks for more.
# - A hit shows 300 characters. The original shows 80.
# - Expected labels are scored. The original does not use them.
# - Agreement compares only trials that have a label. In the original, two missing labels agree.
# - A failed search is retried, and then the agent is told and goes on. In the original it ends that company's
#   run.
# - Costs are each model's and vendor's own, or unknown. The original has one price for any model, and Linkup
#   is free.
# - Time is that of the calls alone. The original includes waiting on rate limits.
