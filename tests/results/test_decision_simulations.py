"""How often a pick is wrong. `pytest -s -m opt_in` prints the figures of docs/reference/statistics.md."""

import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from evalcore.results.decision import WHOLE_COST, Circumstances, decide
from evalcore.results.gaps import Gaps
from evalcore.settings import Settings
from evalcore.stats.race import Race, run_on, simulated_scores

MARGIN = 0.05
NO_PAIRS = pd.DataFrame(columns=["a", "b"])  # they give only the word "beats"


def decision_on(scores, prices):
    """`scores` has a row for each cell, which is labelled by its number."""
    cells, tasks = np.indices(scores.shape).reshape(2, -1)
    same = dict.fromkeys(["score", "lowest", "highest"], scores.ravel())
    trials = pd.DataFrame({"cell": cells.astype(str), "task_label": tasks, "repeat": 0, "ran": True, **same})
    figures = {"score": scores.mean(axis=1), WHOLE_COST: prices, "tasks_with_score": scores.shape[1]}
    rows = pd.DataFrame(figures).rename(index=str)
    return decide(Gaps(trials.assign(doubt="")), rows, NO_PAIRS, Settings(), Circumstances())


def outcomes(samples):
    """Of (scores, true scores). The worse a cell, the cheaper, which tempts the rule most."""
    counts = Counter()
    for scores, truth in samples:
        decision = decision_on(scores, prices=truth)
        behind = round(truth.max() - truth[int(decision.pick)], 9)
        counts.update(runs=1, picks=decision.is_established, points=100 * behind)
        counts.update(wrong=decision.is_established and behind >= MARGIN, far=behind >= MARGIN)
    return {name: round(counts[name] / counts["runs"], 3) for name in ("picks", "wrong", "far", "points")}


def one_a_margin_ahead(cells, tasks, runs):
    random = np.random.default_rng(cells)
    truth = np.array([0.8] + [0.8 - MARGIN] * (cells - 1))
    return ((simulated_scores(truth, tasks, random), truth) for _ in range(runs))


def resamples(tables, tasks, runs):
    random = np.random.default_rng(tasks)
    for run in range(runs):
        table = tables[run % len(tables)]
        yield table[:, random.integers(table.shape[1], size=tasks)], table.mean(axis=1)


def openrouter(folder):
    rows = pd.read_csv(folder / "openrouter-runs" / "outcomes.csv").assign(right=lambda t: t["score"] == "C")
    table = rows.pivot_table("right", ["engine", "turns"], ["suite", "sample_id"])
    return [table.dropna(axis=1).to_numpy(dtype=float)]


def needle(folder):
    lines = (folder / "needle" / "ci_scores.jsonl").read_text(encoding="utf-8").splitlines()
    tables = []
    for run in map(json.loads, lines):
        engines = pd.DataFrame(run["engines"], dtype=float).drop(columns="ultimate", errors="ignore")
        engines = engines.loc[:, engines.notna().mean() > 0.9].dropna()
        if engines.shape[0] >= 50 and engines.shape[1] > 1:
            tables.append(engines.to_numpy().T)
    return tables


@pytest.mark.slow
@pytest.mark.parametrize(("cells", "tasks"), [(2, 300), (6, 300)])
def test_a_pick_is_seldom_a_margin_behind(cells, tasks):
    assert outcomes(one_a_margin_ahead(cells, tasks, runs=60))["wrong"] <= 0.05


def test_a_clear_loser_changes_neither_the_choice_nor_how_sure_two_rivals_are():
    random = np.random.default_rng(0)
    sure = set()
    for _ in range(20):
        scores = simulated_scores([0.8, 0.78, 0.1], 300, random)
        prices = random.permutation([1.0, 2.0, 3.0])
        before, after = decision_on(scores[:2], prices[:2]), decision_on(scores, prices)
        assert (before.pick, before.recommendation) == (after.pick, after.recommendation)
        sure.add(before.is_established)
    assert sure == {True, False}


@pytest.mark.opt_in
@pytest.mark.parametrize("tasks", [100, 300, 1000])
@pytest.mark.parametrize("cells", [2, 3, 6, 24])
def test_the_hardest_case_at_every_size(cells, tasks):
    found = outcomes(one_a_margin_ahead(cells, tasks, runs=300))
    print(cells, tasks, found)
    assert found["wrong"] <= 0.05


@pytest.mark.opt_in
@pytest.mark.parametrize("tasks", [100, 300, 1000])
@pytest.mark.parametrize("read", [needle, openrouter])
def test_resamples_of_real_runs(public_data, read, tasks):
    found = outcomes(resamples(read(public_data), tasks, runs=300))
    print(read.__name__, tasks, found)
    assert found["wrong"] <= 0.05


@pytest.mark.opt_in
def test_a_race_over_nine_real_configurations(public_data):
    shares = []
    wrong = []
    for scores, truth in resamples(openrouter(public_data), 1000, runs=300):
        race = run_on(Race(len(truth), 1000, MARGIN), scores)
        shares.append(sum(map(race.tasks_of, range(len(truth)))) / scores.size)
        wrong.append(race.pick is not None and truth.max() - truth[race.cleared].min() >= MARGIN)
    print(f"share of the trials {np.mean(shares):.1%}, wrong {np.mean(wrong):.1%}")
    assert np.mean(shares) < 0.3
    assert np.mean(wrong) <= 0.05
