import numpy as np
import pytest

from evalcore.stats.betting import AnySize, log_evidence, log_wealth, strictest
from evalcore.stats.intervals import FixedSize, compare

WINS_LOSSES_AND_TIES = [1] * 30 + [-1] * 10 + [0] * 160


@pytest.mark.parametrize(("gap", "evidence"), [(0, 51.166), (-0.05, 13_434.6)])
def test_evidence(gap, evidence):
    with_unscored = [*WINS_LOSSES_AND_TIES, np.nan]
    assert np.exp(log_evidence(log_wealth(with_unscored, gap))) == pytest.approx(evidence, rel=1e-5)


@pytest.mark.parametrize(
    ("right", "tasks", "ends"),
    [(83, 100, (0.6927, 0.9283)), (830, 1000, (0.7905, 0.8668)), (10, 10, (0.5137, 1)), (0, 10, (0, 0.4863))],
)
def test_the_interval_of_a_score(right, tasks, ends):
    found = AnySize().estimate([1] * right + [0] * (tasks - right) + [np.nan])
    assert (found.low, found.high) == pytest.approx(ends, abs=5e-5)
    assert (found.tasks, found.mean) == (tasks, right / tasks)


def test_the_interval_and_p_of_a_gap():
    found = compare([WINS_LOSSES_AND_TIES], 0.05, AnySize())
    assert (found.ci_low[0], found.ci_high[0]) == pytest.approx((0.0030, 0.2002), abs=5e-5)
    assert found.p_adjusted[0] == pytest.approx(2 / 51.166, rel=1e-4)


def test_no_scores_give_no_interval_and_no_p():
    gap, p_value = AnySize().gap_and_p_value([np.nan, np.nan])
    assert np.isnan([gap.mean, gap.low, gap.high, p_value]).all()


def test_the_strictest_method():
    assert strictest([FixedSize(1), FixedSize(3)]) == FixedSize(3)
    assert strictest([FixedSize(9), AnySize()]) == AnySize()
