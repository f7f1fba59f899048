import json
import re
from pathlib import Path

import pytest

from evalcore import Sweep
from evalcore.report.findings.analysis import Findings
from tests.emulators.vendor import PAGES
from tests.folders import Cell, Run, task, write_sweep
from tests.report.troubles import VENDOR_ERROR

GOOD = [1] * 90 + [0] * 10
NEAR = [0] * 8 + [1] * 88 + [0] * 4  # two points behind, with fourteen disagreements
POOR = [1] * 50 + [0] * 50


def findings(*cells, **settings):
    return Findings(Sweep(write_sweep(cells, **settings)))


def rows(tables, kind):
    (table,) = [table for table in tables if table.kind == kind]
    return [dict(zip(table.headings, row, strict=True)) for row in table.rows()]


def test_a_best_guess_asks_for_enough_tasks_to_settle_it():
    text = Sweep(write_sweep([Cell("a", GOOD), Cell("b", NEAR), Cell("c", POOR)])).decision.text
    more, usd = map(int, re.search(r"About (\d+) more questions \(\$(\d+)\)", text).groups())
    assert usd == pytest.approx(more * 3 * 0.006, abs=1)
    times = 1 + more // 100
    assert Sweep(
        write_sweep([Cell("a", GOOD * times), Cell("b", NEAR * times)], "grown")
    ).decision.is_established


def test_no_search_takes_no_place_among_the_vendors_but_keeps_its_rank_in_the_summary():
    found = findings(Cell("none", [1, 1]), Cell("a", [1, 0]), Cell("b", [0, 0]), monthly_tasks=100_000)
    table = found.boards[0].leaderboard
    assert [row[:2] for row in table.rows()] == [["1", "a"], ["2", "b"], ["", "none (no-search baseline)"]]
    assert table.frame["Per month"].tolist() == [600, 600, 100]
    assert found.sweep.summary["rank"].tolist() == [1, 2, 3]


def test_a_monthly_allowance_comes_off_the_bill(cli):
    write_sweep([Cell("a", GOOD), Cell("b", POOR)], monthly_tasks=100_000)
    assert "or $400 a month" in cli("report", "sweep", "vendor=a", "vendor.price.free_per_month=40000").out


def test_a_grid_has_one_ranking_and_a_line_for_each_axis():
    (board,) = findings(
        Cell("a", GOOD, "a budget.hits=8", budget="8", model_usd=0.003),
        Cell("a", POOR, "a budget.hits=3", budget="3"),
        Cell("b", NEAR, "b budget.hits=8", budget="8", model_usd=0.003),
        Cell("b", POOR, "b budget.hits=3", budget="3"),
    ).boards
    assert board.decision.pick == "a budget.hits=8"
    assert board.effects == [
        "a scores 1 point more than b (which could be chance), and costs the same.",
        "budget.hits=8 scores 39 points more than budget.hits=3, and costs $2.00 more per 1,000.",
    ]


def test_an_effect_that_failures_made_is_in_doubt():
    short = Cell("a", [VENDOR_ERROR] * 30 + GOOD[30:], "a budget=short", budget="short")
    (board,) = findings(Cell("a", GOOD, "a budget=long"), short).boards
    assert "30 points more than budget=short (which is in doubt)" in board.effects[0]
    assert not board.decision.is_established


def test_each_dataset_has_its_own_decision():
    tasks = [task(number, question=f"Other {number}?") for number in range(100)]
    others = [Cell(v, runs, f"{v} 2", dataset="2", tasks=tasks) for v, runs in (("a", POOR), ("b", GOOD))]
    sweep = findings(Cell("a", GOOD), Cell("b", POOR), *others).sweep
    assert sweep.summary["pick"].tolist() == ["pick", "", "", "pick"]
    assert sweep.decision.pick is None
    assert "Pick a:" in sweep.decision.text and "Pick b 2:" in sweep.decision.text


def test_cells_with_different_gold_are_not_ranked_together_and_the_fix_is_named():
    corrected = [task(number, gold=("new",) if number < 10 else ("right",)) for number in range(100)]
    found = findings(Cell("a", POOR), Cell("b", GOOD, tasks=corrected))
    assert "different gold in 10 tasks" in found.warnings[0] and "evalcore rejudge" in found.warnings[0]
    assert found.sweep.decision.pick is None


def test_the_decision_counts_the_questions_that_look_stale():
    sweep = Sweep(write_sweep([Cell("a", GOOD), Cell("b", POOR)]))
    trials = sweep.frames.trials
    trials.loc[trials["task_id"].isin(["t98", "t99"]), "flags"] = "against_gold"
    assert "The gold of 2 questions looks stale" in sweep.decision.text
    assert [row["Task"] for row in rows(Findings(sweep).tables, "flagged")] == ["t98", "t99"]


def test_a_trial_that_the_judge_alone_left_out_is_mentioned():
    no_score = Run(None, answer="Every hit is a redirect.")
    assert findings(Cell("a", [1, 1, None]), Cell("b", [1, no_score, None])).notes == [
        "The score of b leaves out 1 trial that the judge could not grade. Every hit is a redirect."
    ]


def test_the_top_score_is_counted_in_other_ways():
    def run(score, **fields):
        return Run(score, **fields, others={"contains": 1 - score})

    a = [run(1, flags=("benchmark_in_hits",))] * 2 + [run(1)] * 4 + [run(0)] * 4
    b = [run(0)] * 2 + [run(1)] * 5 + [run(0, status="vendor_error")] * 3
    judges = ("exact", "contains")
    found = findings(Cell("a", a, judges=judges), Cell("b", b, judges=judges))
    assert [(row["Counting"], row["Top"], row["Score"]) for row in rows(found.tables, "countings")] == [
        ("Without the doubtful tasks", "a", "85.7%"),
        ("Without the flagged tasks", "b", "62.5%"),
        ("Judged by contains", "b", "50.0%"),
    ]


def test_every_lost_trial_is_counted_under_one_cause():
    runs = [1, None, 0, Run(0, cause="misread"), Run(0, cause="misread"), Run(0, cause="never_retrieved")]
    (row,) = rows(findings(Cell("a", runs)).tables, "causes")
    shares = {name: share for name, share in row.items() if share != "0.0%"}
    causes = {"Never retrieved": "20.0%", "Shown but misread": "40.0%", "Cause unknown": "20.0%"}
    assert shares == {"Vendor": "a", "Lost": "80.0%", **causes}


def tagged():
    metadata = [{"topic": "art" if n < 3 else "law", "url": n, "tags": ["all", f"x{n}"]} for n in range(4)]
    return Cell("a", [1, 1, 0, 0], tasks=[task(n, metadata=fields) for n, fields in enumerate(metadata)])


def test_scores_are_broken_down_by_columns_with_few_values():
    assert rows(findings(tagged()).tables, "by") == [
        {"topic": "art", "Tasks": "3", "a": "66.7%"},
        {"topic": "law", "Tasks": "1", "a": "0.0%"},
    ]


def test_any_column_can_be_asked_for():
    found = findings(tagged(), by=("tags", "topik"))
    assert rows(found.tables, "by")[0] == {"tags": "all", "Tasks": "4", "a": "50.0%"}
    assert found.warnings == ["No task has the metadata column 'topik'. Did you mean 'topic'?"]


def test_latency_is_doubted_only_where_our_own_lag_could_explain_it():
    found = findings(
        Cell("busy", [1], lag_ms=90),
        Cell("slow", [1], lag_ms=90, latency_ms=3000),
        Cell("instant", [1], lag_ms=90, latency_ms=1),
    )
    times = {row["Vendor"]: row["p95 ms"] for row in rows([found.boards[0].leaderboard], "leaderboard")}
    assert times == {"busy": "untrusted", "slow": "3,000", "instant": "1.0"}


def test_refused_calls_give_no_latency():
    refused = Run(status="unscored", calls=[{"kind": "search", "fault": "access", "latency_ms": 3}])
    summary = findings(Cell("a", [1] * 3), Cell("b", [refused] * 3)).sweep.summary
    assert summary["wait_ms_p95"].isna().tolist() == [False, True]


@pytest.mark.slow
def test_a_real_grid_is_said_in_a_few_lines(cli, exa, questions):
    exa.search = lambda query: PAGES[::-1]  # the answer is in the second hit
    grid = ["vendor=exa_auto,exa_fast,exa_instant", "budget.hits=1,2,3,8", "budget.hit_chars=900,1000"]
    result = cli(*grid, "model=lexical", "judge=contains", "name=q1", "max_lag_ms=null", *questions(4))
    assert result.out.startswith(
        "q1: 4 questions from questions.jsonl, lexical, judge=contains, vendor.rps=null"
    )
    assert len((result.out + result.err).splitlines()) <= 30
    decision = Sweep("sweep").decision
    assert decision.text in result.out
    assert json.loads(Path("sweep/decision.json").read_bytes())["pick"] == decision.pick
    assert "Every pair" not in result.out and "Every pair" in cli("report", "sweep", "--verbose").out
