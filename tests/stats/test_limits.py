"""Seeded simulations of the gates of `compare` and `trend`. With `-m opt_in -s` they print the docs' figures.

A sweep has 100 tasks with a search each. A wait has a part that is the task's, a part that is the call's,
and a part that is the week's: their logarithms have SDs of 0.3, 0.4 and 0.1. The week's error rate is drawn
from a beta distribution with a mean of 1% and an SD of 1%. The model's cost varies by 30% from call to call.
One task in five is a coin toss, and the rest are always right or always wrong.
"""

import numpy as np
import pandas as pd
import pytest

from evalcore.report.changes.gates import DEFAULT_LIMITS
from evalcore.report.changes.measures import ERRORS, LONG_WAIT, MEDIAN_WAIT, SEARCH_COST, WHOLE_COST
from evalcore.report.changes.verdicts import FEWEST_TASKS, Rise, verdicts
from evalcore.stats.intervals import FIRST_LOOK, compare
from evalcore.stats.limits import excess_of_mean, excess_of_quantile


class Vendor:
    def __init__(self, random, tasks=100, week_sd=0.1):
        self.random = random
        self.tasks = tasks
        self.week_sd = week_sd
        self.usual_ms = 800 * random.lognormal(0, 0.3, tasks)

    def latency(self, times=1.0, share=1.0):
        noise = self.random.lognormal(0, 0.4, self.tasks) * self.random.lognormal(0, self.week_sd)
        slowed = np.where(self.random.random(self.tasks) < share, times, 1)
        return dict.fromkeys([MEDIAN_WAIT, LONG_WAIT], pd.Series(self.usual_ms * noise * slowed))

    def errors(self, rate=None):
        rate = self.random.beta(1, 99) if rate is None else rate
        return {ERRORS: pd.Series(self.random.random(self.tasks) < rate, dtype=float)}

    def cost(self, times=1.0):
        search = pd.Series([7.0 * times] * self.tasks)
        return {SEARCH_COST: search, WHOLE_COST: search + 5 * self.random.lognormal(0, 0.3, self.tasks)}


def fails(earlier, latest):
    rises = []
    for measure, after in latest.items():
        before = pd.concat(sweep[measure] for sweep in earlier)
        rises.append(Rise.of(measure, DEFAULT_LIMITS[measure.gate], before, after))
    over = [rise for rise in rises if rise.is_over_limit]
    if any(rise.needs_more_tasks for rise in over):
        return True
    return bool(over) and "worse" in verdicts(rises, FIRST_LOOK)


def failure_rate(gate, runs, earlier=1, tasks=100, week_sd=0.1, **change):
    random = np.random.default_rng(0)
    failed = 0
    for _ in range(runs):
        sweep = getattr(Vendor(random, tasks, week_sd), gate)
        failed += fails([sweep() for _ in range(earlier)], sweep(**change))
    return failed / runs


def score_failure_rates(drops, runs, tasks=100):
    """Of the last week, against the week before and against all of them. A task that is lost stays lost."""
    random = np.random.default_rng(0)
    chance = random.choice([0, 0.5, 1], p=[0.15, 0.2, 0.65], size=(runs, 1, tasks))
    fragility = random.random(chance.shape)
    weeks = []
    for drop in drops:
        weeks.append(1.0 * (random.random(chance.shape) < chance * (fragility >= drop / 0.75)))
    *earlier, latest = weeks
    gaps = (latest - earlier[-1], latest - np.mean(earlier, axis=0))
    return [float((compare(each.round(12), margin=0.05).verdict == "worse").mean()) for each in gaps]


def test_a_rise_of_just_the_limit_is_no_excess():
    before = pd.Series([0.1, 0.2, 0.7])
    assert excess_of_mean(before * 1.1, pd.Series([0.11, 0.22, 0.77])).tolist() == [0, 0, 0]


def test_the_calls_of_one_task_count_as_one():
    after = pd.Series([900.0, 900, 900, 100, 900], index=["a", "a", "a", "a", "b"])
    assert excess_of_quantile(pd.Series({"a": 100.0, "b": 100}), after, 0.5).to_dict() == {"a": 0.75, "b": 1}


@pytest.mark.parametrize("gate", ["latency", "errors", "cost"])
def test_noise_seldom_fails_a_gate(gate):
    assert failure_rate(gate, 40) <= 0.025


@pytest.mark.parametrize(
    ("gate", "change"),
    [
        ("latency", {"times": 6, "tasks": FEWEST_TASKS}),
        ("latency", {"times": 2.5}),
        ("latency", {"times": 10, "share": 0.2}),
        ("errors", {"rate": 0.25}),
        ("cost", {"times": 1.15}),
    ],
)
def test_a_large_rise_fails_its_gate(gate, change):
    assert failure_rate(gate, 5, **change) == 1


def test_a_slow_slide_shows_against_the_earlier_weeks_together():
    last_week, together = score_failure_rates(0.02 * np.arange(9), 200)
    assert last_week < 0.2 and together > 0.75
    assert max(score_failure_rates([0] * 9, 400)) < 0.05


@pytest.mark.opt_in
def test_the_figures_of_the_docs():
    runs = 500
    for gate, change in [
        ("latency", {}),
        ("latency", {"week_sd": 0.25}),
        ("errors", {}),
        ("cost", {}),
    ]:
        rates = [failure_rate(gate, runs, earlier, **change) for earlier in (1, 8)]
        print("false alarms", gate, change, rates)
        assert max(rates) < 0.1
    for gate, change in [
        ("latency", {"times": 2}),
        ("latency", {"times": 6, "tasks": FEWEST_TASKS}),
        ("errors", {"rate": 0.1}),
        ("cost", {"times": 1.15}),
    ]:
        print("caught", gate, change, [failure_rate(gate, runs, earlier, **change) for earlier in (1, 8)])
    print("false alarms: score", score_failure_rates([0] * 9, runs))
    print("caught: score, 2 points a week", score_failure_rates(0.02 * np.arange(9), runs))
