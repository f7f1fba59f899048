# @package _global_
# Your own companies, to be labelled by how far they have adopted AI.
defaults:
  - override /solver: company
  - override /judge: company
  - override /budget: company

dataset:
  loader: companies
  path: null     # a file with the columns company, domain and, if you have it, expected_classification
  company: null  # or one company,
  domain: null   # and its domain
