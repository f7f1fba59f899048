import numpy as np
import pytest

from evalcore import Refusal
from evalcore.records import Usage
from tests.folders import Cell, Run, load, task

MISSING = Run(status="missing")


def test_the_columns_of_the_public_interface_come_first():
    sweep = load(Cell("a", [1]), Cell("b", [0]))
    expected = {
        "summary": "cell dataset vendor model budget solver tasks repeats scored vendor_errors unscored "
        "score score_sd ci_low ci_high search_ms_mean search_ms_p50 search_ms_p95 tokens_median "
        "search_cost_usd model_cost_usd judge_cost_usd cost_per_correct_usd",
        "trials": "cell vendor task_id repeat status score question gold answer",
        "comparisons": "a b tasks diff ci_low ci_high p_adjusted verdict",
    }
    for name, columns in expected.items():
        assert list(getattr(sweep, name).columns)[: len(columns.split())] == columns.split()


def test_repeats_are_averaged_within_the_task_first():
    sweep = load(Cell("a", [[1, 1, 1], [0, MISSING, Run(status="unscored")], [1, 0, Run(0, "vendor_error")]]))
    row = sweep.summary.iloc[0]
    assert row[["tasks", "repeats", "scored", "vendor_errors", "unscored"]].tolist() == [3, 3, 7, 1, 2]
    assert row["score"] == pytest.approx((1 + 0 + 1 / 3) / 3)
    assert row["score_sd"] == pytest.approx(np.std([2 / 3, 1 / 2, 1 / 2], ddof=1))
    assert sweep.trials["status"].value_counts().to_dict() == {"ok": 6, "unscored": 2, "vendor_error": 1}
    assert not sweep.complete


def test_ten_tasks_all_right_three_times_are_still_ten_tasks():
    row = load(Cell("a", [[1, 1, 1]] * 10)).summary.iloc[0]
    assert (row["ci_low"], row["ci_high"], row["score_sd"]) == pytest.approx((0.7225, 1, 0), abs=0.0001)


def test_a_task_without_gold_has_an_empty_score_and_is_not_unscored():
    sweep = load(Cell("a", [1, None, 0]))
    row = sweep.summary.iloc[0]
    assert row[["score", "unscored", "tasks_with_score"]].tolist() == [0.5, 0, 2]
    assert row["cost_per_correct_usd"] == pytest.approx(2 * 0.006)
    assert np.isnan(row["score_sd"])
    assert sweep.complete


def test_costs_latency_and_tokens_by_hand():
    usage = Usage(input_tokens=70, output_tokens=30)
    calls = [
        {"kind": "search", "cost_usd": 0.01, "latency_ms": 100, "retries": 2},
        {"kind": "search", "cost_usd": 0.0, "latency_ms": 9000, "fault": "timeout"},
        {"kind": "search", "cost_usd": 0.01, "latency_ms": 300},
        {"kind": "fetch", "cost_usd": 0.005, "latency_ms": 5000},
        {"kind": "chat", "cost_usd": 0.1, "usage": usage},
        {"kind": "chat", "cost_usd": 1.0, "usage": usage, "verdict": "v"},
    ]
    sweep = load(Cell("a", [Run(1, calls=calls), Run(0, calls=calls), Run(status="unscored", calls=calls)]))
    expected = {
        "search_cost_usd": 0.075,
        "model_cost_usd": 0.3,
        "judge_cost_usd": 3,
        "cost_per_correct_usd": 0.25,
        "cost_per_1000_tasks_usd": 135,  # with the failed search at the price of the others
        "search_ms_mean": 200,
        "search_ms_p95": 300,
        "tokens_median": 100,
        "failed_calls": 3,
        "retries": 6,
    }
    assert sweep.summary.iloc[0][list(expected)].to_dict() == pytest.approx(expected)
    assert sweep.calls.groupby("task_id")["cost_usd"].sum().tolist() == pytest.approx([1.125] * 3)
    first = sweep.judged("exact").iloc[0]
    assert first[["searches", "fetches", "search_ms_total", "seconds"]].tolist() == [3, 1, 400, 14.4]


def test_one_unpriced_call_makes_a_cost_unknown():
    row = load(Cell("a", [1, Run(1, calls=[{"kind": "search"}, {"kind": "chat", "cost_usd": 0}])])).summary
    unknown = ["search_cost_usd", "cost_per_correct_usd", "cost_per_1000_tasks_usd", "tokens_median"]
    assert row.iloc[0][unknown].isna().all()
    assert row.iloc[0]["model_cost_usd"] == 0.001


def test_a_vendor_that_only_answers_is_timed_by_its_answers():
    sweep = load(Cell("a", [Run(calls=[{"kind": "answer", "latency_ms": 800}])]), Cell("none", [1]))
    assert sweep.summary["search_ms_p50"].tolist() == pytest.approx([800, np.nan], nan_ok=True)


def test_text_is_never_retyped():
    tasks = [task(0, id="007", gold=("NA",)), task(1, id="1e3", gold=("null", "None"))]
    trials = load(Cell("a", [Run(answer="NA"), Run(answer="null")], tasks=tasks)).trials
    assert trials[["task_id", "gold", "answer"]].to_numpy().tolist() == [
        ["007", "NA", "NA"],
        ["1e3", "null | None", "null"],
    ]


def test_further_scores_and_judges_become_columns():
    runs = [
        Run(1, scores={"strict": 1, "rank": 1}, others={"contains": 1}),
        Run(0, "vendor_error", others={"contains": 0}),
        Run(0, scores={"strict": 0.5, "rank": 1}),
    ]
    sweep = load(Cell("a", runs, judges=("exact", "contains")))
    row = sweep.summary.iloc[0]
    assert row[["strict", "exact_rank", "contains_score"]].tolist() == pytest.approx([0.5, 2 / 3, 0.5])
    assert row["unscored"] == 0
    assert not sweep.complete
    assert len(sweep.judged("contains")) == 2
    with pytest.raises(Refusal, match="Did you mean 'contains'"):
        sweep.judged("contain")
