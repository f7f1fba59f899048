"""What a report says, as plain data. The terminal, Markdown and HTML only lay it out.

| To add                        | Write a function in | And list it in                            |
|-------------------------------|---------------------|-------------------------------------------|
| A closing sentence            | `closing/`          | `_DETAILS` in `closing/paragraphs.py`     |
| A caveat                      | `caveats/`          | `_CAVEATS` in `caveats/order.py`          |
| A table about the whole sweep | `tables/`           | `_sweep_tables` in `analysis.py`          |
| A table about one leaderboard | `tables/`           | `_ranked_leaderboard` in `leaderboard.py` |

A leaderboard's columns are listed in `tables/scores.py`. `decision.py` works out who leads and what to
pick, and holds no wording. `render/html/templates/page.html` places each kind of table on the page.
"""
