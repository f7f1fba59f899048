# A dataset may choose its solver, judge and budget, and an experiment may choose anything,
# so they come last. The command line wins over both.
defaults:
  - _self_
  - vendor: null
  - model: gpt-6-luna
  - budget: search_only
  - solver: rag
  - judge: simpleqa
  - dataset: simpleqa
  - experiment: null

# Which tasks
limit: auto             # size of the seeded sample; auto is the dataset's own, null is all
seed: 0
start: null             # a range of rows, counted from 0, without `end` itself
end: null
ids: null               # or a list of task ids
distinct: false         # true takes only the first of several copies of a question
repeats: 1
race: null              # best or cheapest: drop vendors that are shown worse, and stop once the choice is settled
withdraw: null          # vendors or cells to take out of a race

# What every vendor's search is held to; each can be swept
filters:
  include_domains: null # such as [python.org,pypi.org]; subdomains count too
  exclude_domains: null
  since: null           # a date, or a span such as 30d
  country: null         # an ISO code, such as DE
  language: null        # an ISO code, such as de

# How to run
max_cost_usd: 25        # for the whole folder, resumes included; null for no ceiling
concurrency: 16         # trials in flight, over all workers
max_lag_ms: 10          # new trials wait while the event loop lags by more; null for no wait
retries: 4              # of a call that failed for a passing reason
backoff_s: 0.5          # the first wait between tries, which then doubles
max_outage_s: 600       # how long to wait for a vendor or a model that has worked and then goes down
reuse: true             # share identical searches between cells; a sweep's folder lends its own too
workers: 1
cluster: local          # or slurm
slurm:                  # any of submitit's Slurm options
  time: 720             # minutes

# What to write
name: null              # of the sweep, for its folder, its headings and Braintrust
out: null               # outputs/<date>-<name or time>; an existing sweep's folder is continued
margin: 0.05            # a gap in score that is too small to matter to you
max_age_days: 14        # how far apart in time two cells' searches may be, and still be compared
max_latency_ms: null    # choose no cell whose p95 wait for a search is above this,
max_task_seconds: null  # or whose p95 time for a whole task is,
max_cost_per_1000_usd: null  # or whose search and model cost more than this for 1,000 tasks
monthly_tasks: null     # how many tasks you expect in a month; adds the monthly bill to the reports
by: null                # metadata columns for breakdowns and for Braintrust; null shows those with few values
share_private: false    # put a private dataset's text in the reports and in Braintrust
braintrust:
  enabled: true         # when BRAINTRUST_API_KEY is set
  project: evalcore
  tags: []
  prefix: ""            # of the experiments' names
  baseline: null        # an earlier sweep's folder, a cell's label or an experiment's name; null: the first cell
