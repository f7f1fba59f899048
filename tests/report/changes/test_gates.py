"""`compare` on latency, errors and cost."""

import re

import pytest

from evalcore import Sweep
from evalcore.records import Try
from evalcore.report.changes.compare import SweepComparison
from evalcore.report.changes.gates import parse_gates
from tests.folders import Cell, Run, task, write_sweep

TASKS = 20
RIGHT = [1] * TASKS


def searched(**fields):
    search, chat = Cell("a", []).usual_calls()
    return Run(calls=[search | fields, chat])


def retried(fault, failed_ms):
    tries = (Try(started_at=0, latency_ms=failed_ms, fault=fault), Try(started_at=0, latency_ms=200))
    return searched(retries=1, tries=tries)


@pytest.fixture(scope="module")
def failures(tmp_path_factory):
    usual = Sweep(write_sweep([Cell("a", RIGHT)], tmp_path_factory.mktemp("usual") / "before", at=100))

    def compare(after, before=None, gates="score,latency,errors,cost"):
        old = Sweep(write_sweep(before, "before", at=100)) if before else usual
        comparison = SweepComparison(old, Sweep(write_sweep(after, "after", at=200)), parse_gates([gates]))
        return comparison.failures(), " ".join(comparison.sentences())

    return compare


def test_a_vendor_six_times_slower_is_always_shown_and_fails_only_its_own_gate(cli):
    write_sweep([Cell("a", RIGHT)], "before")
    write_sweep([Cell("a", RIGHT, latency_ms=1200)], "after")
    result = cli("compare", "before", "after", "--fail-on", "score,errors,cost")
    assert result.code == 0
    assert re.search(r"a +p50 wait +200 ms +1,200 ms +\+500% +\+50% +worse", result.out)
    assert re.search(r"a +total cost +\$6.00 +\$6.00 +\+0% +\+10% +within limit", result.out)
    result = cli("compare", "before", "after", "--fail-on", "cost", "--fail-on", "latency")
    assert result.code == 1 and result.out.endswith("Passed on cost.\nFailed on latency: worse in a.\n")
    assert cli("compare", "before", "after", "--fail-on", "latency=500%").code == 0


@pytest.mark.parametrize(
    ("after", "failed"),
    [
        (Cell("a", RIGHT, latency_ms=20, search_usd=0.001), []),
        (Cell("a", RIGHT, search_usd=0.006, model_usd=0), ["cost"]),
        (Cell("a", RIGHT, model_usd=0.002), ["cost"]),
        (Cell("a", [retried("timeout", 5000)] * TASKS), ["latency", "errors"]),
        (Cell("a", [retried("rate", 5)] * TASKS), []),
        (Cell("a", [searched(fault="timeout", latency_ms=9000, cost_usd=0), 1] * 10), ["latency", "errors"]),
        (
            Cell("a", [searched(fault="vendor", latency_ms=1, cost_usd=0), searched(cost_usd=0.006)] * 10),
            ["errors", "cost"],
        ),
    ],
)
def test_each_gate_watches_its_own_figures(after, failed, failures):
    assert failures([after])[0] == dict.fromkeys(failed, "worse in a")


@pytest.mark.parametrize(
    ("after", "failed", "reason"),
    [
        (Cell("a", RIGHT, search_usd=None), ["cost"], "Set vendor.price.search"),
        (Cell("a", RIGHT, model_usd=None), ["cost"], "Set model.price"),
        (Cell("a", RIGHT, lag_ms=100), ["latency"], "too busy to time it in the second sweep"),
        (Cell("a", [1, Run(status="missing")] * 10), ["score", "latency", "errors", "cost"], "incomplete"),
        (Cell("a", [1], tasks=[task(99)]), ["score", "latency", "errors", "cost"], "no task was measured"),
        (Cell("a", [1, 1], latency_ms=1200), ["latency"], "too few tasks to tell"),
        (
            Cell("a", [searched(original_started_at=100, original_cost_usd=0.005)] * TASKS),
            ["latency", "errors"],  # a new prompt's cost can be tried on old searches
            "its score says nothing of today",
        ),
    ],
)
def test_a_gate_that_cannot_be_judged_fails_and_says_why(after, failed, reason, failures):
    found, text = failures([after])
    assert found == dict.fromkeys(failed, "not tested in a") and reason in text


def test_a_large_rise_that_the_test_cannot_show_does_not_pass(failures):
    mixed = [searched(latency_ms=1200)] * 11 + [searched(latency_ms=100)] * 9
    found, text = failures([Cell("a", mixed)], [Cell("a", [1] * 12 + [searched(latency_ms=1200)] * 8)])
    assert found == {"latency": "not tested in a"} and "too few tasks" in text


def test_searches_shared_within_a_sweep_are_its_own(failures):
    shared = searched(original_started_at=201, cost_usd=0, original_cost_usd=0.01)
    assert failures([Cell("a", [shared] * TASKS)])[0] == {"cost": "worse in a"}


def test_a_baseline_alone_passes_no_gate_on_a_vendor(failures):
    baseline = [Cell("none", RIGHT)]
    assert failures(baseline, baseline, "score,latency")[0] == {"latency": "nothing to compare"}


def test_a_few_milliseconds_are_no_regression(cli):
    before = write_sweep([Cell("a", [1], latency_ms=1)], "before")
    result = cli("compare", before, write_sweep([Cell("a", [1], latency_ms=8)]), "--fail-on", "latency")
    assert result.code == 0 and re.search(r"\+700% +\+20 ms +within limit", result.out)


def test_copies_of_a_question_count_as_one(failures):
    tasks = [task(number, question="The same?") for number in range(TASKS)]
    found, _ = failures([Cell("a", RIGHT, latency_ms=900, tasks=tasks)], [Cell("a", RIGHT, tasks=tasks)])
    assert found == {"latency": "not tested in a"}


@pytest.mark.parametrize(("limit", "fails"), [("score", True), ("score=10%", True), ("score=45%", False)])
def test_a_score_may_have_a_limit(limit, fails, failures):
    assert bool(failures([Cell("a", [0, 1] * 10)], gates=limit)[0]) == fails


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("latancy", "Did you mean 'latency'?"),
        ("", "does not know ''"),
        ("latency=50", "with its % sign"),
        ("cost=-5%", "with its % sign"),
        ("errors=100%", "under 100%"),
        ("cost,cost=5%", "two limits"),
    ],
)
def test_a_wrong_gate_is_refused(cli, text, message):
    result = cli("compare", "before", "after", "--fail-on", text)
    assert result.code == 2 and message in result.err
