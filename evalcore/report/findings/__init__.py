"""What a report says, as plain data. The terminal, Markdown and HTML only lay it out.

| To add                         | Write a function in      | And list it in                          |
|--------------------------------|--------------------------|-----------------------------------------|
| A closing sentence             | `evidence.py`            | `_DETAILS` in `closing.py`              |
| A caveat                       | `caveats.py`             | `_CAVEATS` there                        |
| A table about the whole sweep  | a module of `tables/`    | `_sweep_tables` in `analysis.py`        |
| A table about one leaderboard  | a module of `tables/`    | `ranked_leaderboard` in `leaderboard.py`|

A leaderboard's columns are listed in `tables/scores.py`. `decision.py` works out who leads and what to
pick, and holds no wording. `doubts.py` has what is said first, when a verdict cannot be relied on.
`recommendation.py` says what to do, and `offers.py` puts scores and prices into a buyer's words.
`render/html/templates/page.html` places each kind of table on the page.
"""
