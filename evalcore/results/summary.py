"""The frames behind summary.csv and trials.csv."""

from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evalcore.records import Status
from evalcore.results.cells import CellResults, Grades
from evalcore.results.groups import contests
from evalcore.results.judge_hooks import JudgeHooks
from evalcore.stats.intervals import estimate
from evalcore.store.manifest import AXES

TRIAL_COLUMNS = ["cell", "vendor", "task_id", "repeat", "status", "score", "question", "gold", "answer"]
LAST_FIXED_COLUMN = "latency_trusted"  # of the summary; the judges' own follow it
_COUNTS = ["searches", "fetches", "hits", "tokens", "input_tokens", "output_tokens", "model_calls"]

# Latency is in doubt when, in over 5% of searches, our own delay may be 20 ms and a fifth of the reading.
_LATE_SHARE, _LATE_MS, _LATE_PART = 0.05, 20, 0.2


def summary_frame(cells: Sequence[CellResults], hooks: JudgeHooks) -> pd.DataFrame:
    summary = pd.DataFrame([_row(cell, hooks) for cell in cells], index=[cell.label for cell in cells])
    for contest in contests(cells):
        scores = summary.loc[[cell.label for cell in contest if cell.grades.complete], "score"].dropna()
        if len(scores) > 1:
            summary.loc[scores.index, "rank"] = scores.round(10).rank(method="min", ascending=False)
    return summary.astype({"rank": "Int64"}).reset_index(drop=True)


def trials_frame(cells: Sequence[CellResults]) -> pd.DataFrame:
    trials = pd.concat([_trials(cell) for cell in cells], ignore_index=True)
    order = TRIAL_COLUMNS + [name for name in trials.columns if name not in TRIAL_COLUMNS]
    return trials[order].astype(dict.fromkeys(_COUNTS, "Int64"))


def search_price_decides(cells: Sequence[CellResults], rows: Iterable[Mapping[Any, Any]]) -> bool:
    """Whether no row has a whole cost and the cells share a model, so that search alone may price them."""
    one_model = len({cell.entry.variants["model"] for cell in cells}) == 1
    return one_model and all(pd.isna(row["cost_per_1000_tasks_usd"]) for row in rows)


def _trials(cell: CellResults) -> pd.DataFrame:
    trials = pd.concat([cell.attempts, cell.grades.frame, cell.usage], axis=1)
    for grades in cell.judges.values():
        for name, scores in _further_scores(cell, grades).items():
            trials[_column_name(cell, grades, name, trials.columns)] = scores
    return trials


def _further_scores(cell: CellResults, grades: Grades) -> "dict[str, pd.Series[float]]":
    extras = {name: grades.extras[name] for name in grades.extras.columns}
    return extras if grades is cell.grades else {**extras, "score": grades.frame["score"]}


def _column_name(cell: CellResults, grades: Grades, name: str, taken: Container[str]) -> str:
    """The first judge's columns go by their own names, and the others' start with the judge's."""
    return name if grades is cell.grades and name not in taken else f"{grades.judge.label}_{name}"


def _row(cell: CellResults, hooks: JudgeHooks) -> dict[str, Any]:
    status = cell.grades.frame["status"]
    scores = cell.task_scores()
    interval = estimate(scores)
    latency_ms = cell.timed["latency_ms"]
    vendor_calls = cell.calls[cell.calls["account"] == "search"]
    row: dict[str, Any] = {
        "cell": cell.label,
        **{str(axis): cell.entry.names[axis] for axis in AXES},
        "tasks": len(cell.tasks),
        "repeats": cell.entry.repeats,
        "scored": (status != Status.UNSCORED).sum(),
        "vendor_errors": (status == Status.VENDOR_ERROR).sum(),
        "unscored": (status == Status.UNSCORED).sum(),
        "score": scores.mean(),
        "score_sd": round(cell.by_repeat().mean().std(), 12),
        "ci_low": round(float(interval.low), 12),
        "ci_high": round(float(interval.high), 12),
        "search_ms_mean": latency_ms.mean(),
        "search_ms_p50": latency_ms.quantile(0.5),
        "search_ms_p95": latency_ms.quantile(0.95),
        "tokens_median": cell.usage["tokens"][cell.grades.scored].median(skipna=False),
        **_costs(cell),
        "rank": np.nan,
        "complete": cell.grades.complete,
        "judge": cell.grades.judge.label,
        "tasks_with_score": int(interval.tasks),
        "failed_calls": vendor_calls["fault"].notna().sum(),
        "retries": vendor_calls["retries"].sum(),
        "latency_trusted": _latency_trusted(cell.timed),
    }
    fixed = set(row)
    for label, grades in cell.judges.items():
        further = _further_scores(cell, grades)
        means = {name: cell.task_scores(scores).mean() for name, scores in further.items()}
        for name, value in (means | hooks.columns(cell, label)).items():
            row[_column_name(cell, grades, name, fixed)] = value
    return row


def _costs(cell: CellResults) -> dict[str, float]:
    """What was spent on the cell, and what its scored trials cost. One unknown part makes a sum unknown."""
    costs = {
        f"{account}_cost_usd": cell.calls["cost_usd"][cell.calls["account"] == account].sum(skipna=False)
        for account in ("search", "model", "judge")
    }
    scores = cell.grades.frame["score"]
    search_usd = cell.usage["search_cost_usd"]
    trial_usd = search_usd + cell.usage["model_cost_usd"]
    costs["cost_per_correct_usd"] = trial_usd[scores.notna()].sum(skipna=False) / (scores.sum() or np.nan)
    costs["cost_per_1000_tasks_usd"] = 1000 * trial_usd[cell.grades.scored].mean(skipna=False)
    costs["search_cost_per_1000_tasks_usd"] = 1000 * search_usd[cell.grades.scored].mean(skipna=False)
    return {name: round(float(usd), 12) for name, usd in costs.items()}


def _latency_trusted(timed: pd.DataFrame) -> bool:
    delay_ms = np.minimum(timed["lag_ms"], timed["latency_ms"])
    late = (delay_ms > _LATE_MS) & (delay_ms > _LATE_PART * timed["latency_ms"])
    return bool(late.sum() <= _LATE_SHARE * len(timed))
