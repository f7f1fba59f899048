"""The frame behind summary.csv: a row for each cell.

To add a column, put it at the end of `_own_columns` and name it in `LAST_OWN_COLUMN`, so that the earlier
ones keep their places. `report/findings/tables/scores.py` chooses those that a leaderboard shows.
"""

from collections.abc import Container, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evalcore.records import Status
from evalcore.results.cells import CellResults
from evalcore.results.corrected import corrected_score_columns
from evalcore.results.costs import cost_columns
from evalcore.results.further_scores import column_name, further_scores
from evalcore.results.judge_hooks import JudgeHooks
from evalcore.results.latency import is_latency_trusted, latency_columns, wait_ms_p95
from evalcore.results.trouble import trouble_columns, unranked_reason
from evalcore.store.manifest import AXES
from evalcore.store.rankings import ranking_groups

LAST_OWN_COLUMN = "corrected_ci_high"  # the judges' columns follow it


def summary_frame(cells: Sequence[CellResults], hooks: JudgeHooks) -> pd.DataFrame:
    rows = []
    for cell in cells:
        own = _own_columns(cell)
        rows.append(own | _judges_columns(cell, hooks, taken=own))
    summary = pd.DataFrame(rows, index=[cell.label for cell in cells])
    for group in ranking_groups(cells):
        # One that has left a race ran other tasks than the rest, so its score cannot be set against theirs.
        have_left = [cell for cell in group if cell.standing and cell.standing.has_left]
        rankable = [cell.label for cell in group if not unranked_reason(cell) and cell not in have_left]
        scores = summary.loc[rankable, "score"].dropna()
        if len(scores) > 1 or have_left:
            summary.loc[scores.index, "rank"] = scores.round(10).rank(method="min", ascending=False)
    return summary.astype({"rank": "Int64", "race_status": "str", "race_note": "str"}).reset_index(drop=True)


def _own_columns(cell: CellResults) -> dict[str, Any]:
    status = cell.grades.frame["status"]
    scores = cell.group_scores()
    interval = cell.method.estimate(scores)
    vendor_calls = cell.calls.loc[cell.calls["account"] == "search", ["fault", "retries"]]
    return {
        "cell": cell.label,
        **{str(axis): cell.entry.names[axis] for axis in AXES},
        "tasks": len(cell.tasks),
        "repeats": cell.entry.repeats,
        "scored": (status != Status.UNSCORED).sum(),
        "vendor_errors": (status == Status.VENDOR_ERROR).sum(),
        "unscored": (status == Status.UNSCORED).sum(),
        "score": scores.mean(),
        "score_sd": round(cell.index.group_means(cell.by_repeat()).mean().std(), 12),
        "ci_low": round(float(interval.low), 12),
        "ci_high": round(float(interval.high), 12),
        **latency_columns(cell),
        "tokens_median": cell.usage["tokens"][cell.grades.scored].median(skipna=False),
        **cost_columns(cell),
        "rank": np.nan,  # filled in once every cell has its score
        "complete": cell.grades.complete,
        "judge": cell.grades.judge.label,
        "tasks_with_score": int(interval.tasks),
        "failed_calls": vendor_calls["fault"].notna().sum(),
        "retries": vendor_calls["retries"].sum(),
        "latency_trusted": is_latency_trusted(cell),
        **trouble_columns(cell),
        "wait_ms_p95": wait_ms_p95(cell),
        "race_status": cell.standing.status if cell.standing else None,
        "race_note": cell.standing.note if cell.standing else None,
        **corrected_score_columns(cell),
    }


def _judges_columns(cell: CellResults, hooks: JudgeHooks, taken: Container[str]) -> dict[str, float]:
    """The mean of each further score, and what each judge's `columns` adds."""
    columns = {}
    for label, grades in cell.judges.items():
        values = {}
        for name, scores in further_scores(cell, grades).items():
            values[name] = cell.group_scores(scores).mean()
        values |= hooks.columns(cell, label)
        for name, value in values.items():
            columns[column_name(cell, grades, name, taken)] = value
    return columns
