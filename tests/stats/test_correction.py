"""The labels here are simulated."""

import itertools

import numpy as np
import pytest

from evalcore.stats.correction import corrected_comparison, corrected_estimate
from evalcore.stats.intervals import compare, estimate


def of_a_thousand(labelled, others):
    """From the counts of labelled `(label, score)` pairs, and of the other tasks' scores."""
    pairs = [pair for pair, count in labelled.items() for _ in range(count)]
    pairs += [(np.nan, score) for score, count in others.items() for _ in range(count)]
    labels, judged = np.array(pairs).T
    assert len(judged) == 1000
    return judged, labels


@pytest.mark.parametrize(
    ("labelled", "expected"),
    [
        ({(1, 1): 21, (0, 0): 9}, (0.7, 0.5933, 0.7991)),
        ({(1, 1): 19, (0, 1): 2, (0, 0): 9}, (0.6333, 0.5062, 0.7617)),
    ],
)
def test_known_scores(labelled, expected):
    result = corrected_estimate(*of_a_thousand(labelled, {1: 679, 0: 291}))
    assert result.tasks == 30
    assert (result.mean, result.low, result.high) == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize(
    ("labelled", "others", "expected"),
    [
        ({(1, 1): 5, (-1, -1): 3, (0, 0): 22}, {1: 155, -1: 97, 0: 718}, (0.06, -0.0310, 0.1515)),
        ({(0, 0): 30}, {0: 970}, (0, -0.0633, 0.0633)),
    ],
)
def test_known_gaps(labelled, others, expected):
    result = corrected_comparison(*of_a_thousand(labelled, others), margin=0.05)
    assert (result.diff, result.ci_low, result.ci_high) == pytest.approx(expected, abs=5e-5)
    assert result.verdict == "undecided"


@pytest.mark.parametrize("labelled", [0, 1, 29])
def test_too_few_labels_correct_nothing(labelled):
    judged, labels = of_a_thousand({(1, 1): labelled}, {1: 1000 - labelled})
    assert np.isnan(corrected_estimate(judged, labels).mean)
    gap = corrected_comparison(judged, labels, 0.05)
    assert np.isnan(gap.diff)
    assert gap.verdict == "undecided"


def test_with_every_task_labelled_the_judge_plays_no_part():
    labels = [1, 1, 0, 1, 0, 0, 0, 1, 1, 1, 1, 0]
    assert corrected_estimate(np.ones(12), labels) == estimate(labels)
    assert corrected_comparison(np.ones(12), labels, 0.05) == compare(labels, 0.05)


def test_a_judge_that_is_always_wrong_leaves_the_labels_alone():
    judged, labels = of_a_thousand({(1, 0): 20, (0, 1): 20}, {1: 960})
    assert corrected_estimate(judged, labels).mean == pytest.approx(0.5)


@pytest.mark.parametrize("labelled", [{(1, 1): 15, (0, 0): 15}, {(1, 1): 27, (0, 0): 3}, {(1, 1): 30}])
def test_labels_that_all_agree_with_the_judge_leave_its_score_alone(labelled):
    judged, labels = of_a_thousand(labelled, {1: 720, 0: 250})
    result = corrected_estimate(judged, labels)
    assert result.mean == pytest.approx(judged.mean())
    assert result.low <= result.mean <= result.high


def test_tasks_without_a_score_are_left_out():
    judged, labels = of_a_thousand({(1, 1): 21, (0, 0): 9}, {1: 679, 0: 291})
    padded = corrected_estimate(np.append(judged, [np.nan] * 50), np.append(labels, [1] * 50))
    np.testing.assert_allclose(padded, corrected_estimate(judged, labels))


def favoured_vendor(runs, tasks, labelled):
    """Two vendors are right 75% of the time, and the judge passes enough of one's misses to add 6 points."""
    random = np.random.default_rng(labelled)
    is_shared = random.random((runs, tasks)) < 0.5
    luck = np.where(is_shared, random.random((runs, tasks)), random.random((2, runs, tasks)))
    first, second = (luck < 0.75).astype(float)
    judged = np.maximum(first, random.random((runs, tasks)) < 0.06 / 0.25)
    labels = np.where(np.arange(tasks) < labelled, first, np.nan)

    score = corrected_estimate(judged, labels)
    gap = corrected_comparison((judged - second)[:, None], (labels - second)[:, None], 0.05)
    uncorrected = compare((judged - second)[:, None], 0.05)
    return {
        "score covered": np.mean((score.low <= 0.75) & (score.high >= 0.75)),
        "gap covered": np.mean((gap.ci_low <= 0) & (gap.ci_high >= 0)),
        "gap width": np.mean(gap.ci_high - gap.ci_low),
        "false winner": np.mean(np.isin(gap.verdict, ["better", "worse"])),
        "uncorrected gap covered": np.mean((uncorrected.ci_low <= 0) & (uncorrected.ci_high >= 0)),
    }


def check(figures):
    assert figures["score covered"] >= 0.93
    assert figures["gap covered"] >= 0.93
    assert figures["false winner"] <= 0.06
    assert figures["gap width"] < 0.27
    assert figures["uncorrected gap covered"] < 0.55


@pytest.mark.parametrize("labelled", [30, 60, 120])
def test_a_judge_that_favours_one_vendor_is_corrected(labelled):
    check(favoured_vendor(runs=1000, tasks=300, labelled=labelled))


@pytest.mark.opt_in
@pytest.mark.parametrize(("tasks", "labelled"), list(itertools.product([300, 1000], [30, 60, 120])))
def test_the_figures_in_the_docs(tasks, labelled):
    figures = favoured_vendor(runs=10_000, tasks=tasks, labelled=labelled)
    print(tasks, labelled, {name: round(100 * float(value), 1) for name, value in figures.items()})
    check(figures)
