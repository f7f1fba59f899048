"""Copies of a question, and tasks that share a group, count once."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evalcore import Sweep
from evalcore.report.changes.compare import SweepComparison
from evalcore.report.findings.analysis import Findings
from evalcore.results.cells import TaskIndex
from evalcore.results.sweep import variance_parts
from evalcore.stats.intervals import compare, estimate
from tests.folders import Cell, Run, load, task, write_sweep

COPIES = [task(n, question="The same?") for n in range(20)] + [task(n) for n in range(20, 40)]
PAGES = [task(n, group="page") for n in range(20)] + [task(n) for n in range(20, 40)]
LUCKY = [1] * 20 + [1, 0] * 10
UNLUCKY = [0] * 20 + [1, 0] * 10


@pytest.mark.parametrize(
    ("tasks", "why"),
    [(COPIES, "19 are copies of others"), (PAGES, "40 questions fall into 21 groups")],
)
def test_twenty_of_a_kind_give_the_figures_of_one(tasks, why):
    sweep = load(Cell("a", LUCKY, tasks=tasks), Cell("b", UNLUCKY, tasks=tasks))
    once = Sweep(write_sweep([Cell("a", LUCKY[19:]), Cell("b", UNLUCKY[19:])], "once"))

    columns = ["score", "ci_low", "ci_high", "tasks_with_score"]
    assert sweep.summary[columns].equals(once.summary[columns])
    assert sweep.comparisons.equals(once.comparisons)
    assert variance_parts(sweep) == variance_parts(once)
    (board,) = Findings(sweep).boards
    assert board.title.startswith("sweep: 40 questions that count as 21")
    assert sweep.decision.recommendation == once.decision.recommendation
    assert f"count as 21, because {why}" in " ".join(Findings(sweep).notes)


def test_a_gap_within_a_group_uses_only_the_tasks_that_both_scored():
    tasks = [task(n, group=str(n // 2)) for n in range(20)]
    with_hard_ones = Cell("a", [1, 0] * 10, tasks=tasks)
    easy_ones_only = Cell("b", [1] * 10, tasks=tasks[::2])
    (pair,) = load(with_hard_ones, easy_ones_only).comparisons.to_dict("records")
    assert (pair["tasks"], pair["diff"]) == (10, 0)


def test_failures_of_copies_cast_the_doubt_of_one_task():
    tasks = COPIES + [task(n) for n in range(40, 60)]
    failed = [Run(0, status="vendor_error")] * 20
    sweep = load(Cell("a", [0] * 20 + [1] * 40, tasks=tasks), Cell("b", failed + [0, 1] * 20, tasks=tasks))
    assert list(sweep.comparisons["verdict"]) == ["better"]


def test_copies_are_no_regression():
    old = Sweep(write_sweep([Cell("a", LUCKY, tasks=COPIES)], "old"))
    new = Sweep(write_sweep([Cell("a", UNLUCKY, tasks=COPIES)], "new"))
    comparison = SweepComparison(old, new)
    change, *_, flips = comparison.tables(most_flips=10)
    assert (comparison.regressions, change.frame["Tasks"][0]) == ([], 21)
    assert "1 lost, 0 gained" in flips.title


def test_groups_that_only_one_sweep_names_hold_for_both():
    old = Sweep(write_sweep([Cell("a", LUCKY, tasks=PAGES)], "old"))
    new = Sweep(write_sweep([Cell("a", UNLUCKY)], "new"))
    assert SweepComparison(old, new).regressions == []


def test_questions_about_one_page_keep_the_coverage():
    """Half of each task's luck belongs to its page, and there are ten questions to a page."""
    random = np.random.default_rng(0)
    runs = 2000
    index = TaskIndex([task(n, group=str(n // 10)) for n in range(300)])
    luck = random.normal(size=(2, 30, runs)).repeat(10, axis=1) + random.normal(size=(2, 300, runs))
    first, second = (pd.DataFrame(passed, index.labels, dtype=float) for passed in luck > 0)

    def coverage(scores):
        interval = estimate(scores.T)
        return np.mean((interval.low <= 0.5) & (interval.high >= 0.5))

    gaps = index.group_means(first - second).to_numpy().T[:, None]
    assert coverage(first) < 0.75
    assert coverage(index.group_means(first)) > 0.94
    assert np.isin(compare(gaps, 0.05).verdict, ["better", "worse"]).mean() < 0.06


ROWS = [
    {"question": f"How many items fit widget {n}?", "answer": "50", "group": f"page {n // 2}"}
    for n in (0, 0, 0, 1, 2, 3)
]


def test_a_group_is_named_and_never_guessed(cli, questions):
    def groups(*overrides):
        return [json.loads(line).get("evalcore_group") for line in cli("tasks", *overrides).out.splitlines()]

    dataset = questions(ROWS)
    assert groups(*dataset) == [None] * 6
    named = cli("tasks", *dataset, "dataset.columns.group=group", "distinct=true").out
    Path("again.jsonl").write_text(named)
    assert groups("dataset=file", "dataset.path=again.jsonl") == ["page 0", "page 0", "page 1", "page 1"]


def test_naming_the_group_later_repeats_no_call(cli, exa, questions):
    run = [*questions(ROWS), "vendor=exa", "model=lexical", "judge=contains"]
    assert "The 6 tasks of dataset=file count as 4" in cli("plan", *run).out
    assert cli(*run, "distinct=true").code == 0
    assert len(exa.requests) == 4

    assert cli("rejudge", "sweep", "dataset.columns.group=group").code == 0
    assert list(Sweep("sweep").summary["tasks_with_score"]) == [2]
    assert cli("resume", "sweep", "limit=100").code == 0
    assert len(exa.requests) == 4
