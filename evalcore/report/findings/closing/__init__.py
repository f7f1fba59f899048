"""The closing text of a leaderboard. `paragraphs.py` puts it in order, and `race.py` does so for a race.

| Part                  | Modules                                                       |
|-----------------------|---------------------------------------------------------------|
| What is in doubt      | `doubts.py`, `judge_doubts.py`, `unmeasured.py`               |
| What to do            | `recommendation.py`, `pick.py`                                |
| What that rests on    | `intervals.py`, `margin.py`, `more_tasks.py`, `other_axes.py` |
| Words that they share | `offers.py` for scores and prices, `phrases.py` for the rest  |
"""
