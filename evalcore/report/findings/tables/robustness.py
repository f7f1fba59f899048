"""Whether the winner depends on how we count. To add a way of counting, yield it from `_countings`."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import Any, TypeAlias

import pandas as pd

from evalcore.records import Status
from evalcore.report.findings.decision import Decision
from evalcore.report.findings.flags import TaskFlags
from evalcore.report.findings.tables.pairs import explaining_doubt
from evalcore.report.tables import Format, ReportTable, percent, points
from evalcore.results.cells import CellResults, index_of
from evalcore.results.comparisons import DOUBTS, compare_pairs, pairs_of
from evalcore.results.frames import Trouble
from evalcore.results.preferences import Contest

Counting: TypeAlias = Callable[[CellResults], "pd.Series[float]"]
"""Gives a score for each of a cell's planned trials, with NaN for one that is left out."""

_FORMATS: dict[str, Format] = {"Score": percent, "Gap": points}


def robustness_table(decision: Decision, flagged: TaskFlags) -> ReportTable:
    """The ranking again under other ways to count."""
    rows = []
    if decision.leader and len(decision.candidates) > 1:
        for name, counting in _countings(decision.ranked, flagged):
            rows.append({"Counting": name, **_outcome(decision, counting)})
        rows += _corrected_by_labels(decision)
        rows += _at_equal_length(decision)
    note = (
        f"Holds says whether {decision.leader} still has the top score; "
        "the verdict, whether the gap is established."
    )
    frame = pd.DataFrame(rows)
    return ReportTable("robustness", "Does the winner hold?", frame, explaining_doubt(note, frame), _FORMATS)


def other_leader_sentences(robustness: ReportTable) -> list[str]:
    """A sentence for each way of counting that changes the leader."""
    changed = [row for row in robustness.frame.to_dict("records") if row["Holds"] == "no"]
    return [f"{row['Counting']}, {row['Leader']} has the top score instead." for row in changed]


def _outcome(decision: Decision, counting: Counting) -> dict[str, Any]:
    scores = pd.DataFrame({cell.label: cell.task_scores(counting(cell)) for cell in decision.ranked})
    index = index_of(decision.ranked)
    means = index.group_means(scores[decision.candidates]).mean().round(10).dropna()
    if len(means) < 2:
        return {"Holds": "nothing left"}
    best, second = _top_two(means)
    every_pair = list(combinations(scores.columns, 2))
    pairs = compare_pairs(scores, every_pair, decision.settings.margin, index, decision.method)
    pair = pairs_of(pairs, best).loc[second]
    # Leaving trials out cannot show what they would have scored, so it lifts no doubt.
    caveat = pairs_of(decision.tested_pairs, best)["caveat"].get(second)
    return {
        **_leader_columns(decision, means),
        "Gap": pair["diff"],
        "Tasks": pair["tasks"],
        "Verdict": caveat if caveat in DOUBTS else pair["verdict"],
    }


def _top_two(means: "pd.Series[float]") -> tuple[str, str]:
    best, second = means.sort_values(ascending=False, kind="stable").index[:2]
    return best, second


def _leader_columns(decision: Decision, means: "pd.Series[float]") -> dict[str, Any]:
    best, second = _top_two(means)
    if means[best] == means[second] == means.get(decision.leader):
        holds = "tie"
    else:
        holds = "yes" if best == decision.leader else "no"
    return {"Holds": holds, "Leader": best, "Score": means[best], "Next": second}


def _corrected_by_labels(decision: Decision) -> Iterator[dict[str, Any]]:
    """A row only if every candidate has a corrected score."""
    means = pd.Series({label: decision.rows[label]["corrected_score"] for label in decision.candidates})
    if means.isna().any():
        return
    best, second = _top_two(means)
    pair = pairs_of(decision.tested_pairs, best).to_dict("index").get(second)
    if pair and pair["corrected_verdict"]:
        yield {
            "Counting": "Corrected by your labels",
            **_leader_columns(decision, means),
            "Gap": pair["corrected_diff"],
            "Tasks": pair["tasks"],
            "Verdict": pair["corrected_verdict"],
        }


def _at_equal_length(decision: Decision) -> Iterator[dict[str, Any]]:
    """A row only for win rates. A fit has no test, and so no verdict."""
    judge = decision.ranked[0].judge
    if judge.pairing is None:
        return
    contest = Contest(decision.ranked, judge.label)
    rates = {label: contest.at_equal_length(decision.cells[label]) for label in decision.candidates}
    means = pd.Series(rates).round(10)
    if means.isna().any():
        yield {"Counting": "At equal length", "Holds": "cannot tell"}
        return
    best, second = _top_two(means)
    yield {
        "Counting": "At equal length",
        **_leader_columns(decision, means),
        "Gap": means[best] - means[second],
        "Verdict": "not tested",
    }


def _countings(cells: Sequence[CellResults], flagged: TaskFlags) -> Iterator[tuple[str, Counting]]:
    yield "As reported", _as_reported
    # With win rates, a failure is in the opponents' scores too, so its whole task must go.
    if not cells[0].judge.pairing:
        yield "With vendor errors left out", _without_vendor_errors
        yield "With unscored trials as misses", _unscored_as_misses(cells)

    for kind in (Trouble.FAILED_CALL, Trouble.EMPTY_SEARCH, Trouble.EMPTY_ANSWER):
        troubled_tasks: set[str] = set()
        for cell in cells:
            troubled_tasks.update(cell.trials["task_id"][cell.trials[kind]])
        if troubled_tasks:
            yield f"Without the tasks that had {kind}", _without_tasks(troubled_tasks)

    labels = {cell.label for cell in cells}
    flagged_tasks = {task_id for label, task_id in flagged if label in labels}
    yield "With flagged tasks removed", _without_tasks(flagged_tasks)

    other_judges = list(cells[0].judges)[1:]
    for judge in other_judges:
        if all(judge in cell.judges and cell.is_complete(judge) for cell in cells):
            yield f"Judged by {judge}", _judged_by(judge)


def _as_reported(cell: CellResults) -> "pd.Series[float]":
    return cell.trials["score"]


def _without_vendor_errors(cell: CellResults) -> "pd.Series[float]":
    return _as_reported(cell).mask(cell.trials["status"] == Status.VENDOR_ERROR)


def _unscored_as_misses(cells: Sequence[CellResults]) -> Counting:
    without_gold: set[str] = set()
    for cell in cells:
        has_no_gold = cell.trials["scored"] & _as_reported(cell).isna()
        without_gold.update(cell.trials["task_id"][has_no_gold])

    def counting(cell: CellResults) -> "pd.Series[float]":
        is_miss = ~cell.trials["scored"] & ~cell.trials["task_id"].isin(without_gold)
        return _as_reported(cell).mask(is_miss, 0)

    return counting


def _without_tasks(task_ids: set[str]) -> Counting:
    return lambda cell: _as_reported(cell).mask(cell.trials["task_id"].isin(task_ids))


def _judged_by(judge: str) -> Counting:
    return lambda cell: cell.grades[judge]["score"]
