"""Simulated judges, through the rules that turn two orders into a score and a verdict."""

import math

import numpy as np
import pytest

from evalcore.records import JudgedPair, JudgedSide
from evalcore.stats.intervals import compare
from evalcore.stats.length import length_advantage, win_rate_at_equal_length

TASKS = 300


def points_of_a(a_when_first, b_when_first):
    points = {"a": a_when_first, "b": b_when_first}
    sides = {key: JudgedSide(trial_id=key, length=1, points=points[key]) for key in points}
    pair = JudgedPair(key="", sides=sides, is_judged=True)
    assert pair.points("a") + pair.points("b") == 1
    return pair.points("a")


def false_winners(points):
    verdicts = compare((2 * points - 1)[:, np.newaxis, :], margin=0.05).verdict
    return np.isin(verdicts, ["better", "worse"]).mean()


@pytest.mark.parametrize("liking_for_first", [0.5, 100])
def test_a_judge_that_prefers_the_first_seldom_makes_a_winner_of_equal_vendors(liking_for_first):
    random = np.random.default_rng(0)
    shape = (4000, TASKS)
    lead_of_a = random.normal(size=shape) - random.normal(size=shape)
    a_when_first = (lead_of_a + liking_for_first + random.normal(size=shape) > 0).astype(int)
    b_when_first = (-lead_of_a + liking_for_first + random.normal(size=shape) > 0).astype(int)
    by_orders = np.array([[points_of_a(a, b) for b in (0, 1)] for a in (0, 1)])

    assert false_winners(by_orders[a_when_first, b_when_first]) <= 0.06
    assert false_winners(a_when_first) > 0.9


def test_the_fit_takes_out_a_liking_for_length():
    random = np.random.default_rng(0)
    lengths = random.lognormal(6, 0.5, size=(2, 5000)) * [[1.5], [1]]
    advantages = np.array([length_advantage(own, other) for own, other in lengths.T])
    points = random.random(5000) < 0.5 + 0.3 * advantages
    assert points.mean() > 0.57
    assert win_rate_at_equal_length(points, advantages) == pytest.approx(0.5, abs=0.02)


def test_length_cannot_be_told_from_quality_in_a_side_that_is_always_longer():
    assert math.isnan(win_rate_at_equal_length([1, 1, 0.5], [0.4, 0.5, 0.3]))
    assert win_rate_at_equal_length([1, 0.5], [0, 0]) == 0.75
