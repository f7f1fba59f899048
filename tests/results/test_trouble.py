import pandas as pd
import pytest

from tests.folders import Cell, Run, load, task
from tests.report.troubles import (
    CHAT,
    EMPTY_SEARCH,
    FAILED_SEARCH,
    NO_ANSWER,
    NO_HITS,
    REJECTED,
    SEARCH,
    SECOND_SEARCH_FAILED,
    VENDOR_ERROR,
    after_a_timeout,
)


def row(*runs):
    (found,) = load(Cell("a", list(runs))).summary.to_dict("records")
    return found


@pytest.mark.parametrize(
    ("run", "counts"),
    [
        (Run(0), (0, 0, 0)),
        (VENDOR_ERROR, (1, 0, 0)),
        (SECOND_SEARCH_FAILED, (1, 0, 0)),
        (REJECTED, (1, 0, 0)),
        (Run(0, calls=[FAILED_SEARCH, FAILED_SEARCH, CHAT]), (1, 0, 0)),
        (Run(0, calls=[SEARCH, {"kind": "fetch", "fault": "page"}, CHAT]), (0, 0, 0)),
        (Run(1, calls=[EMPTY_SEARCH, EMPTY_SEARCH, SEARCH, CHAT]), (0, 2, 0)),
        (Run(status="unscored", calls=[EMPTY_SEARCH | {"fault": "empty"}]), (0, 0, 0)),  # an outage
        (NO_ANSWER, (0, 0, 1)),
        (Run(0, answer="<think>Hmm</think>"), (0, 0, 1)),
        (Run(status="unscored", calls=[SEARCH, CHAT | {"fault": "empty"}]), (0, 0, 1)),
        (Run(0, answer="", calls=[SEARCH]), (0, 0, 0)),  # it only retrieves
    ],
)
def test_what_each_column_counts(run, counts):
    found = row(1, run)
    assert (found["trials_with_failed_calls"], found["empty_searches"], found["empty_answers"]) == counts


def test_failures_do_not_make_a_vendor_look_cheap():
    found = row(1, 1, VENDOR_ERROR, VENDOR_ERROR, REJECTED)
    assert found["cost_per_1000_tasks_usd"] == 6
    assert found["search_cost_per_1000_tasks_usd"] == 5
    assert found["search_cost_usd"] == 0.01


def test_a_failed_call_is_priced_as_if_it_had_worked():
    long_trial = Run(0, calls=[SEARCH, SEARCH, FAILED_SEARCH, CHAT])
    assert row(1, long_trial)["search_cost_per_1000_tasks_usd"] == 10


def test_if_no_call_worked_the_cost_of_a_task_is_unknown():
    assert pd.isna(row(VENDOR_ERROR)["cost_per_1000_tasks_usd"])


@pytest.mark.parametrize(
    "slow",
    [after_a_timeout(), Run(0, status="vendor_error", calls=[FAILED_SEARCH | {"latency_ms": 30_200}])],
)
def test_the_wait_includes_failed_tries_and_failed_calls(slow):
    found = row(1, 1, 1, 1, slow, slow)
    assert (found["search_ms_p95"], found["wait_ms_p95"]) == (200, 30_200)


@pytest.mark.parametrize("run", [NO_HITS, VENDOR_ERROR])
def test_a_vendor_that_never_returned_a_hit_is_neither_ranked_nor_tested(run):
    sweep = load(Cell("a", [1] * 30), Cell("b", [0] * 30), Cell("c", [run] * 30))
    assert sweep.summary["rank"].tolist() == [1, 2, pd.NA]
    with_c = sweep.comparisons[sweep.comparisons["b"] == "c"]
    assert with_c[["verdict", "caveat"]].to_numpy().tolist() == [["undecided", "no hits"]] * 2


@pytest.mark.parametrize(
    "change", [{"gold": ("new",)}, {"urls": ("https://a.test",)}, {"expected": {"a": 1}}]
)
def test_cells_with_different_gold_are_neither_ranked_together_nor_compared(change):
    corrected = [task(0, **change), task(1)]
    sweep = load(Cell("old", [0, 0]), Cell("a", [1, 1], tasks=corrected), Cell("b", [1, 0], tasks=corrected))
    assert sweep.summary["rank"].tolist() == [pd.NA, 1, 2]
    assert sweep.comparisons[["a", "b"]].to_numpy().tolist() == [["a", "b"]]
