"""What the reports say about a race, from folders whose scores are worked out by hand."""

import numpy as np
import pytest

from evalcore import Sweep
from evalcore.identity import seeded_order
from evalcore.report.changes.compare import SweepComparison
from evalcore.report.render.html.page import render
from evalcore.results.cells import gap_range
from evalcore.stats.betting import AnySize
from tests.folders import Cell, Run, load, task, write_sweep

TASKS = 60
ORDER = sorted(range(TASKS), key=lambda number: seeded_order(0, f"t{number}"))
RACE = {"race": "best", "margin": 0.2}
MISSING = Run(status="missing")
FAILED = Run(0, status="vendor_error", calls=[{"kind": "search", "fault": "vendor", "cost_usd": 0}])
EMPTY = Run(0, calls=[{"kind": "search", "cost_usd": 0.005}])
UNSCORED = Run(status="unscored")


def cell(vendor, runs, **options):
    """`runs` are in the race's order, and the rest were never run."""
    by_task = dict(zip(ORDER, runs, strict=False))
    return Cell(vendor, [by_task.get(number, MISSING) for number in range(TASKS)], **options)


def three(**options):
    return [cell("a", [1] * 42), cell("b", [1] * 40, search_usd=0.001), cell("c", [0] * 22, **options)]


def text(sweep):
    return " ".join(sweep.findings.boards[0].sentences)


def test_a_settled_race_is_complete_and_each_vendor_has_its_own_tasks_and_valid_interval():
    sweep = load(*three(), **RACE)
    summary = sweep.summary
    assert sweep.complete and summary["complete"].all()
    assert summary["race_status"].tolist() == ["pick", "cleared", "dropped"]
    assert summary["tasks"].tolist() == [40, 40, 20]
    assert summary["rank"].fillna(0).tolist() == [1, 1, 0]
    assert summary["ci_low"][0] == pytest.approx(AnySize().estimate([1] * 40).low)
    assert summary["search_cost_usd"][2] == pytest.approx(22 * 0.005)
    assert sweep.calls["cell"].notna().all()

    assert sweep.comparisons["verdict"].tolist() == ["undecided", "better", "better"]
    assert sweep.comparisons["p_adjusted"].isna().all()
    assert text(sweep).startswith("Pick a: 100% right, $6.00 per 1,000 questions")
    assert "a is cleared, as within 20 points of the best. It clearly beats c." in text(sweep)
    assert "It ran 104 of the 180 trials that its limit allowed, which saved about $0.38" in text(sweep)
    assert "leave out 4 trials" in text(sweep) and "b costs less" in text(sweep)
    assert "c<tspan>, out at 20" in render(sweep)


def test_the_cheapest_is_picked():
    sweep = load(*three(), **RACE | {"race": "cheapest"})
    assert sweep.findings.boards[0].pick == "b"
    assert "Pick b: 100% right, $2.00 per 1,000 questions" in text(sweep)


def test_a_smaller_margin_is_replayed_and_wants_more_trials():
    sweep = load(*three(), race="best", margin=0.05)
    assert (sweep.complete, sweep.findings.boards[0].pick) == (False, None)
    assert "not settled after 40 tasks" in text(sweep)


def test_a_race_that_runs_out_of_tasks_is_complete_but_has_no_pick():
    sweep = load(cell("a", [1] * 60), cell("b", [1] * 60), race="best", limit=None)
    assert (sweep.complete, sweep.findings.boards[0].pick) == (True, None)
    assert "not settled after 60 tasks. Still running: a and b" in text(sweep)


def test_a_race_that_has_had_no_look_is_reported():
    sweep = load(cell("a", [1] * 3), cell("b", []), **RACE)
    assert not sweep.complete and "not settled after 0 tasks" in render(sweep)


@pytest.mark.parametrize("trouble", [FAILED, EMPTY, Run(0, answer="")])
def test_a_drop_that_trouble_decided_is_not_established(trouble):
    sweep = load(cell("a", [1] * 60), cell("b", [1] + [trouble] * 59), **RACE)
    assert sweep.comparisons[["verdict", "caveat"]].values.tolist() == [["undecided", "in doubt"]]
    assert sweep.summary["race_note"].tolist() == ["pick (in doubt)", "dropped, worse than a (in doubt)"]
    assert sweep.findings.boards[0].pick is None
    assert "enough to have changed the verdict on a against b" in text(sweep)
    assert gap_range(*sweep.cells)[0].eq(0).all()  # the ordinary reports count the same trials as troubled


@pytest.mark.parametrize(
    ("runs", "reason"), [([EMPTY], "never returned a hit"), ([0, UNSCORED], "incomplete")]
)
def test_a_vendor_that_is_not_ranked_is_not_dropped_and_leaves_the_race_unsettled(runs, reason):
    sweep = load(cell("a", [1] * 60), cell("b", runs * 60), **RACE)
    assert sweep.summary["race_status"].tolist() == ["running", "running"]
    assert reason in text(sweep) and "withdraw=b" in text(sweep)


def test_a_few_unscored_trials_do_not_make_a_settled_race_incomplete():
    sweep = load(cell("a", [1] * 60), cell("b", [0] * 5 + [UNSCORED] + [0] * 54), **RACE)
    assert (sweep.complete, sweep.findings.boards[0].pick) == (True, "a")


def test_vendors_with_different_gold_are_not_raced():
    other_gold = [task(number, gold=("other",)) for number in range(TASKS)]
    sweep = load(cell("a", [1] * 60), cell("b", [0] * 60, tasks=other_gold), **RACE)
    assert sweep.summary["race_status"].isna().all()


def test_tasks_that_count_as_one_are_raced_as_one():
    tasks = [task(number, group=f"page {number // 3}") for number in range(TASKS)]
    sweep = load(Cell("a", [1] * 60, tasks=tasks), Cell("b", [0] * 60, tasks=tasks), **RACE)
    assert sweep.summary[["tasks", "tasks_with_score"]].values.tolist() == [[30, 10], [30, 10]]


def test_a_question_that_is_often_copied_comes_no_earlier_in_a_race():
    """`b` wins the 10 questions that have 30 copies each, and `a` the 90 that are asked once."""
    tasks = [task(number, question=f"Common {number % 10}?") for number in range(300)]
    tasks += [task(number) for number in range(300, 390)]
    cells = Cell("a", [0] * 300 + [1] * 90, tasks=tasks), Cell("b", [1] * 300 + [0] * 90, tasks=tasks)
    assert load(*cells, **RACE).findings.boards[0].pick == "a"


def test_a_race_saves_no_more_than_its_ceiling_had_left():
    sweep = load(*three(), **RACE, max_cost_usd=0.6)
    assert sweep.store.spent_usd() == pytest.approx(0.464)
    assert "which saved about $0.14. The ceiling would have stopped a run of them all." in text(sweep)


def test_no_search_runs_alongside_and_is_no_entrant():
    sweep = load(cell("a", [1] * 60), cell("b", [0, 1] * 30), cell("none", [0] * 60), **RACE)
    a, _, none = sweep.summary.to_dict("records")
    assert np.isnan(none["race_status"]) and none["tasks"] == a["tasks"] < 60
    assert "search helps" in text(sweep)


def test_compare_allows_for_the_stopping():
    fixed = Sweep(write_sweep([cell("c", [1] * 7 + [0] * 53)], "fixed"))
    comparison = SweepComparison(fixed, Sweep(write_sweep(three(), "raced", **RACE)))
    assert comparison.regressions == [] and comparison.untested == {}  # seven losses would be one, otherwise
    assert "A race stops each vendor early" in " ".join(comparison.sentences())


@pytest.mark.parametrize(("other", "is_suggested"), [([0] * 60, True), ([1] * 60, False)])
def test_a_fixed_run_suggests_a_race_that_would_have_saved_much(other, is_suggested):
    sweep = load(cell("a", [1] * 60, search_usd=0.019), cell("b", other, search_usd=0.019))
    suggestion = "it would have picked a with 83% fewer trials, saving about $2.00"
    assert (suggestion in text(sweep), "race=best" in text(sweep)) == (is_suggested, is_suggested)


def test_a_pick_that_is_priced_again_is_no_longer_called_the_cheapest(cli):
    write_sweep(three(), **RACE | {"race": "cheapest"})
    said = " ".join(cli("report", "sweep", "vendor=b", "vendor.price.search=0.009").out.split())
    assert "Pick b: 100% right, $10.00 per 1,000 questions" in said
    assert "At this report's prices, a costs less." in said
    assert "The cost of using b is at the vendor.price that you set" in said
    assert "is the cheapest" not in said
