import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from evalcore.stats.intervals import compare, estimate, holm
from evalcore.stats.power import detectable_gap

scores = st.lists(st.sampled_from([0, 1, 1 / 3, 2 / 3]) | st.floats(0, 1), min_size=1, max_size=60)


def pair(wins, losses, tasks, margin=0.05):
    found = compare([[1] * wins + [-1] * losses + [0] * (tasks - wins - losses)], margin)
    return found._make(values[0] for values in found)


@pytest.mark.parametrize(("right", "tasks"), [(10, 10), (0, 10), (83, 100), (500, 1000)])
def test_pass_or_fail_gives_wilsons_interval(right, tasks):
    found = estimate([1] * right + [0] * (tasks - right))
    wilson = stats.binomtest(right, tasks).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(tuple(wilson), abs=0.001)


def test_pass_or_fail_gives_mcnemars_test():
    assert pair(15, 5, 100).p_adjusted == pytest.approx(2 * stats.norm.sf(10 / 20**0.5), abs=0.001)


@pytest.mark.parametrize("tasks", [10, 30, 100])
def test_exact_coverage_stays_above_92_percent_between_the_simulated_scores_too(tasks):
    right = np.arange(tasks + 1)
    found = estimate(np.arange(tasks) < right[:, None])
    truth = np.linspace(0.05, 0.95, 901)[:, None]
    covered = stats.binom.pmf(right, tasks, truth) * ((found.low <= truth) & (truth <= found.high))
    assert covered.sum(axis=1).min() > 0.92


def test_steadier_scores_give_a_narrower_interval_but_never_a_point():
    widths = [(e.high - e.low) for e in map(estimate, ([0, 1] * 50, [1 / 3, 2 / 3] * 50, [0.5] * 100))]
    assert widths[0] > 2 * widths[1] > widths[2] > 0.03


@pytest.mark.parametrize(
    ("wins", "losses", "tasks", "verdict"),
    [
        (0, 0, 10, "undecided"),
        (0, 0, 100, "equivalent"),
        (3, 0, 3, "undecided"),
        (10, 0, 10, "better"),
        (5, 20, 100, "worse"),
        (12, 8, 100, "undecided"),
        (20, 0, 1000, "equivalent"),  # real, but shown to be under the margin
    ],
)
def test_verdicts(wins, losses, tasks, verdict):
    assert pair(wins, losses, tasks).verdict == verdict


def test_holm_by_hand():
    assert holm([0.04, 0.01, np.nan, 0.03, 0.9]) == pytest.approx(
        [0.09, 0.04, np.nan, 0.09, 0.9], nan_ok=True
    )


@given(scores)
def test_an_interval_holds_the_mean_and_mirrors_with_the_scores(values):
    found, mirrored = estimate([*values, np.nan]), estimate([1 - value for value in values])
    assert found.tasks == len(values)
    assert 0 <= found.low <= found.mean <= found.high <= 1
    assert found.high - found.low > 0.03
    assert (found.low, found.high) == pytest.approx((1 - mirrored.high, 1 - mirrored.low), abs=1e-6)


@given(scores, scores)
def test_interval_p_and_verdict_agree(a, b):
    differences = np.array([[x - y for x, y in zip(a, b, strict=False)]])
    found, swapped = compare(differences, 0.05), compare(-differences, 0.05)
    assert (found.p_adjusted < 0.05) == (found.ci_low > 0 or found.ci_high < 0)
    assert (found.verdict == "better") == (swapped.verdict == "worse") == (found.ci_low > 0)
    assert found.p_adjusted == pytest.approx(swapped.p_adjusted)


def test_no_tasks_give_no_figures():
    found = compare([[np.nan, np.nan]], 0.05)
    assert np.isnan([found.diff, found.ci_low, found.ci_high, found.p_adjusted]).all()
    assert found.verdict == "undecided"


def test_the_detectable_gap():
    assert detectable_gap(1000, 0.25) == pytest.approx(2.8 * (0.25 / 1000) ** 0.5, abs=0.001)
    assert detectable_gap(1000, 0.25, comparisons=91) > 1.5 * detectable_gap(1000, 0.25)
    assert detectable_gap(100, 0) > 0.03
    assert detectable_gap(2, 0.25) == 1


def test_the_worked_example_in_the_modules_docstring():
    found = estimate([1] * 8 + [0] * 2)
    assert (round(float(found.low), 3), round(float(found.high), 3)) == (0.480, 0.954)
