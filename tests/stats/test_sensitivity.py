import numpy as np
import pytest

from evalcore.stats.intervals import compare
from evalcore.stats.sensitivity import verdicts_survive

MARGIN = 0.05


def differences(wins, losses, ties):
    return np.array([1.0] * wins + [-1.0] * losses + [0.0] * ties)


def survives(as_scored, wins_from_failures):
    """The first so many wins came where the other cell failed, and so might have been ties."""
    lowest = as_scored.copy()
    lowest[:wins_from_failures] = 0
    return bool(verdicts_survive([as_scored], [lowest], [as_scored], MARGIN)[0])


@pytest.mark.parametrize(
    ("as_scored", "wins_from_failures", "expected"),
    [
        (differences(40, 5, 55), 0, True),
        (differences(40, 5, 55), 5, True),  # a few failures beside a wide gap
        (differences(40, 5, 55), 30, False),  # the gap is the failures
        (differences(15, 5, 80), 2, False),  # barely established
        (differences(10, 10, 80), 3, True),  # undecided either way
        (differences(30, 30, 40), 25, False),  # the failures hide that it is worse
        (differences(70, 70, 860), 5, True),  # equivalent
        (differences(70, 70, 860), 40, False),  # equivalent only as scored
    ],
)
def test_worked_cases(as_scored, wins_from_failures, expected):
    assert survives(as_scored, wins_from_failures) is expected


def test_the_highest_extreme_counts_too():
    as_scored = differences(5, 40, 55)
    highest = np.maximum(as_scored, 0)
    assert not verdicts_survive([as_scored], [as_scored], [highest], MARGIN)[0]


def test_one_pairs_doubt_does_not_spread_to_its_family():
    narrow, wide = differences(15, 5, 80), differences(60, 0, 40)
    assert list(compare([narrow, wide], MARGIN).verdict) == ["better", "better"]
    assert compare([narrow, 0 * wide], MARGIN).verdict[0] == "undecided"
    assert list(verdicts_survive([narrow, wide], [narrow, 0 * wide], [narrow, wide], MARGIN)) == [True, False]


def test_an_extreme_is_adjusted_for_its_family():
    wide, narrow, level = differences(30, 5, 65), differences(15, 5, 80), differences(10, 10, 80)
    assert verdicts_survive([wide], [narrow], [wide], MARGIN)[0]
    assert not verdicts_survive([wide, level], [narrow, level], [wide, level], MARGIN)[0]


def share_established(true_a, true_b, failing_a, failing_b, tasks, sweeps=400):
    """How often `a` is better as scored, and how often that survives. A failed trial is a miss."""
    random = np.random.default_rng(1)
    size = (sweeps, 1, tasks)
    a_failed, b_failed = random.random(size) < failing_a, random.random(size) < failing_b
    a = np.where(a_failed, 0.0, random.random(size) < true_a)
    b = np.where(b_failed, 0.0, random.random(size) < true_b)
    better = compare(a - b, MARGIN).verdict[:, 0] == "better"
    lowest, highest = a - np.maximum(b, b_failed), np.maximum(a, a_failed) - b
    kept = [verdicts_survive((a - b)[n], lowest[n], highest[n], MARGIN)[0] for n in np.flatnonzero(better)]
    print(f"\nTrue scores {true_a} and {true_b}, failing {failing_a} and {failing_b} of the time:")
    print(f"better as scored in {better.mean():.1%}, and still better in {sum(kept) / sweeps:.1%}")
    return better.mean(), sum(kept) / sweeps


@pytest.mark.slow
def test_failures_make_no_false_winner_of_equal_vendors():
    as_scored, surviving = share_established(0.7, 0.7, 0, 0.2, tasks=300)
    assert as_scored > 0.9
    assert surviving <= 0.025


@pytest.mark.slow
def test_a_few_failures_leave_a_wide_gap_established():
    as_scored, surviving = share_established(0.8, 0.6, 0.02, 0.02, tasks=300)
    assert surviving > as_scored - 0.03 > 0.95
