"""What was spent on a cell, and what it costs to use. One unknown part makes a sum unknown."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evalcore.results.cells import CellResults, once_per_cell
from evalcore.results.reuse import cost_to_use
from evalcore.results.trouble import Trouble, is_failed_call, trouble_in

ACCOUNTS = ("search", "model", "judge")


def cost_columns(cell: CellResults) -> dict[str, float]:
    search_usd = cell.usage["search_cost_usd"]
    trial_usd = search_usd + cell.usage["model_cost_usd"]
    costs = {f"{account}_cost_usd": _spent(cell, account) for account in ACCOUNTS}
    costs["cost_per_correct_usd"] = _per_correct(cell, trial_usd)
    costs["cost_per_1000_tasks_usd"] = 1000 * _per_task(cell, trial_usd)
    costs["search_cost_per_1000_tasks_usd"] = 1000 * _per_task(cell, search_usd)
    return {name: round(usd, 12) for name, usd in costs.items()}


def usd_per_added_task(cell: CellResults) -> float:
    """What one more task would cost, with all its repeats and with the judges that a resume would run.

    Tasks that count as one are priced together.
    """
    if cell.has_unseen_model.any():
        return math.nan
    judge_calls: set[str] = set()
    for grades in cell.judges.values():
        if grades.judge.active:
            judge_calls |= grades.call_ids
    calls = cell.calls
    of_scored_trial = cell.grades.scored.to_numpy()[calls["slot"]]
    counted = of_scored_trial & (calls["used"] | cell.call_ids.isin(judge_calls))
    usd_per_trial = cost_to_use(calls)[counted].sum(skipna=False) / cell.grades.scored.sum()
    return float(usd_per_trial * len(cell.keys) / cell.index.group_count)


def search_price_decides(cells: Sequence[CellResults], rows: Iterable[Mapping[Any, Any]]) -> bool:
    """Whether no row has a whole cost and the cells share a model, so that search alone may price them."""
    models = {cell.entry.variants["model"] for cell in cells}
    return len(models) == 1 and all(pd.isna(row["cost_per_1000_tasks_usd"]) for row in rows)


def counts_correct_answers(cell: CellResults) -> bool:
    """Whether each score says that an answer is right or wrong, unlike a share of relevant hits."""
    if cell.grades.judge.pairing or not cell.grades.frame["score"].dropna().isin([0, 1]).all():
        return False
    has_gold = any(task.gold or task.expected for task in cell.tasks)
    has_answers = any(trial.answer or trial.output for trial in cell.trial_rows if trial)
    return has_gold and has_answers


def _spent(cell: CellResults, account: str) -> float:
    if account == "model" and cell.has_unseen_model.any():
        return math.nan
    calls = cell.as_planned.calls  # what a race started past its last look was paid for too
    costs = calls["cost_usd"][calls["account"] == account]
    return float(costs.sum(skipna=False))


def _per_correct(cell: CellResults, trial_usd: "pd.Series[float]") -> float:
    scores = cell.grades.frame["score"]
    if scores.sum() == 0 or cell.grades.judge.pairing:  # a win is not a correct answer
        return math.nan
    return float(trial_usd[scores.notna()].sum(skipna=False) / scores.sum())


def _per_task(cell: CellResults, trial_usd: "pd.Series[float]") -> float:
    """A failed call is seldom billed and gives the model nothing to read, which must not look like a saving.

    So each is priced as if it had worked, and the mean is never less than that of the trials without one.
    """
    scored = cell.grades.scored
    mean_usd = (trial_usd + _saved_by_failed_calls(cell))[scored].mean(skipna=False)
    went_well = scored & ~trouble_in(cell)[Trouble.FAILED_CALL]
    if not went_well.any():
        return float(mean_usd)
    return float(np.maximum(mean_usd, trial_usd[went_well].mean(skipna=False)))


@once_per_cell
def _saved_by_failed_calls(cell: CellResults) -> "pd.Series[float]":
    """For each trial, going by the mean call of the same kind that worked. It is unknown if none did."""
    if not is_failed_call(cell).any():
        return pd.Series(np.zeros(len(cell.keys)))
    calls = cell.calls
    failed = calls.loc[is_failed_call(cell) & calls["used"], ["slot", "kind", "cost_usd"]]
    worked_usd = cost_to_use(calls)[calls["fault"].isna()]
    usual_usd = failed["kind"].map(worked_usd.groupby(calls["kind"]).mean()).astype(float)
    saved_usd = (usual_usd - failed["cost_usd"]).clip(lower=0)
    return pd.Series(np.bincount(failed["slot"], saved_usd, minlength=len(cell.keys)), dtype=float)
