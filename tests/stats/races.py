"""A whole race on plain scores."""

from evalcore.stats.race import Race, run_on


def run_race(scores, margin, prices=None):
    """`scores` has a row for each entrant, and no failure touched them."""
    entrants, tasks = scores.shape
    return run_on(Race(entrants, tasks, margin), scores, prices)
