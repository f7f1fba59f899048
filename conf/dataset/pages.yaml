# @package _global_
# What `evalcore generate` drafts questions from. It is not a benchmark.
defaults:
  - override /solver: draft
  - override /judge: drafted
  - override /budget: search_fetch

dataset:
  loader: pages
  angles:
    - the latest news
    - new releases and launches
    - figures and statistics
    - people and appointments
    - research findings
    - prices and costs
    - rules, laws and standards
    - technical details
    - events and their dates
    - small or new organisations
    - records and firsts
    - problems, failures and recalls
    - funding, deals and partnerships
    - awards and rankings
    - plans and deadlines
    - a particular country or city
    - things ended or withdrawn
    - surveys and reports
    - a single project or case
    - little-known history
