"""What the reports say about a race, from folders whose scores are worked out by hand."""

import numpy as np
import pytest

from evalcore import Sweep
from evalcore.identity import seeded_order
from evalcore.report.changes.compare import SweepComparison
from evalcore.report.findings.analysis import Findings
from evalcore.report.render.html.page import render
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


def established(sweep):
    return sweep.decision.pick if sweep.decision.is_established else None


def text(sweep):
    return " ".join([sweep.decision.text, *Findings(sweep).notes])


def test_a_settled_race_is_complete_and_each_vendor_has_its_own_tasks_and_valid_interval():
    sweep = load(*three(), **RACE)
    summary = sweep.summary
    assert sweep.complete and summary["complete"].all()
    assert summary["race_status"].tolist() == ["cleared", "pick", "dropped"]  # the cheaper of the two
    assert summary["tasks"].tolist() == [40, 40, 20]
    assert summary["rank"].fillna(0).tolist() == [1, 1, 0]
    assert summary["ci_low"][0] == pytest.approx(AnySize().estimate([1] * 40).low)
    assert summary["search_cost_usd"][2] == pytest.approx(22 * 0.005)
    assert sweep.calls["cell"].notna().all()

    assert sweep.comparisons["verdict"].tolist() == ["undecided", "better", "better"]
    assert sweep.comparisons["p_adjusted"].isna().all()
    assert sweep.decision.text == (
        "Pick b: 100% right, at $2.00 per 1,000. It ties with a, and costs 67% less. "
        "It is shown to be within 20 points of the best."
    )
    assert "ran 104 of the 180 trials that its limit allowed" in text(sweep)
    assert sweep.trials["search_cost_usd"].sum() == pytest.approx(summary["search_cost_usd"].sum())
    assert sweep.trials.groupby("cell")["score"].count().tolist() == [40, 40, 20]
    assert "c<tspan>, out at 20" in render(Findings(sweep))


def test_the_cheapest_is_picked():
    sweep = load(*three(), **RACE | {"race": "cheapest"})
    assert established(sweep) == "b"
    assert "Pick b: 100% right, at $2.00 per 1,000" in text(sweep)


def test_a_smaller_margin_is_replayed_and_wants_more_trials():
    sweep = load(*three(), race="best", margin=0.05)
    assert (sweep.complete, established(sweep)) == (False, None)
    assert "not settled after 40 questions" in text(sweep)


def test_a_race_that_runs_out_of_tasks_is_complete_but_has_no_pick():
    sweep = load(*(cell(vendor, [1] * 60, dataset_tasks=60) for vendor in "ab"), race="best")
    assert (sweep.complete, established(sweep)) == (True, None)
    assert "not settled after 60 questions, and the dataset has no more" in text(sweep)


def test_a_race_that_has_had_no_look_is_reported():
    sweep = load(cell("a", [1] * 3), cell("b", []), **RACE)
    assert not sweep.complete and "not settled after 0 questions" in render(Findings(sweep))


@pytest.mark.parametrize("trouble", [FAILED, EMPTY, Run(0, answer="")])
def test_a_drop_that_trouble_decided_is_not_established(trouble):
    sweep = load(cell("a", [1] * 60), cell("b", [1] + [trouble] * 59), **RACE)
    assert sweep.comparisons[["verdict", "caveat"]].values.tolist() == [["undecided", "in doubt"]]
    assert sweep.summary["race_note"].tolist() == ["pick (in doubt)", "dropped, worse than a (in doubt)"]
    assert established(sweep) is None
    assert "trials of b" in text(sweep) and "could change the decision" in text(sweep)


@pytest.mark.parametrize(
    ("runs", "reason"), [([EMPTY], "never returned a hit"), ([0, UNSCORED], "incomplete")]
)
def test_a_vendor_that_is_not_ranked_is_not_dropped_and_leaves_the_race_unsettled(runs, reason):
    sweep = load(cell("a", [1] * 60), cell("b", runs * 60), **RACE)
    assert sweep.summary["race_status"].tolist() == ["running", "running"]
    assert reason in text(sweep) and "withdraw=b" in text(sweep)


def test_a_few_unscored_trials_do_not_make_a_settled_race_incomplete():
    sweep = load(cell("a", [1] * 60), cell("b", [0] * 5 + [UNSCORED] + [0] * 54), **RACE)
    assert (sweep.complete, established(sweep)) == (True, "a")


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
    assert established(load(*cells, **RACE)) == "a"


def test_a_race_runs_over_budgets_too():
    cells = [cell(v, [int(b == "8")] * 60, label=f"{v} hits={b}", budget=b) for v in "ab" for b in "18"]
    sweep = load(*cells, **RACE)
    assert sweep.summary["race_status"].tolist() == ["dropped", "pick", "dropped", "cleared"]


def test_a_race_that_cleared_only_what_is_over_a_limit_names_the_way_on():
    sweep = load(cell("a", [1] * 60, latency_ms=900), cell("b", [0, 1] * 30), **RACE, max_latency_ms=500)
    assert (sweep.decision.pick, sweep.decision.is_established) == ("b", False)
    assert "withdraw=a" in sweep.decision.text


def test_no_search_runs_alongside_and_is_no_entrant():
    sweep = load(cell("a", [1] * 60), cell("b", [0, 1] * 30), cell("none", [0] * 60), **RACE)
    a, _, none = sweep.summary.to_dict("records")
    assert np.isnan(none["race_status"]) and none["tasks"] == a["tasks"] < 60
    assert sweep.comparisons.set_index(["a", "b"])["diff"]["a", "none"] == 1


def test_compare_allows_for_the_stopping():
    fixed = Sweep(write_sweep([cell("c", [1] * 7 + [0] * 53)], "fixed"))
    comparison = SweepComparison(fixed, Sweep(write_sweep(three(), "raced", **RACE)))
    assert comparison.regressions == [] and comparison.untested == {}  # seven losses would be one, otherwise
    assert "A race stops each vendor early" in " ".join(comparison.sentences())


def test_the_pick_among_those_cleared_follows_a_new_price(cli):
    write_sweep(three(), **RACE | {"race": "cheapest"})
    said = cli("report", "sweep", "vendor=b", "vendor.price.search=0.009").out
    assert "Pick a: 100% right, at $6.00 per 1,000. It ties with b, and costs 40% less." in said
