"""The most that two vendors could score together, from the trials that each ran alone."""

from collections.abc import Sequence
from itertools import combinations

import pandas as pd

from evalcore.report.tables import ReportTable, percent, points
from evalcore.results.cells import ByTask, CellResults, TaskIndex, index_of
from evalcore.results.summary import search_price_decides
from evalcore.text import dollars

_PAIRS_SHOWN = 3
_TITLE = "Would two vendors do better? An upper bound"
_EITHER = "Either right"
_ALONE = "Best vendor alone"
_NOTE = (
    "It is reached only by running both and always picking the better answer, on the trials that every "
    "ranked vendor scored. Some of the gain is chance, which asking one vendor twice would bring too. "
    "The cost is that of both runs, without the picking."
)


def two_vendors_table(cells: Sequence[CellResults], summary: pd.DataFrame) -> ReportTable:
    """`summary` has the rows of one ranking."""
    ranked = summary[summary["rank"].notna()].set_index("cell")
    vendors = [cell for cell in cells if cell.label in ranked.index and not cell.is_baseline]
    if len({cell.entry.variants["vendor"] for cell in vendors}) < 2:
        return ReportTable("two_vendors", _TITLE, pd.DataFrame())
    scores = _shared_scores(vendors)
    if scores.empty:
        return ReportTable("two_vendors", _TITLE, pd.DataFrame())

    cost_heading = "Joint cost per 1,000 tasks"
    costs = ranked["cost_per_1000_tasks_usd"]
    if search_price_decides(vendors, ranked.loc[list(scores.columns)].to_dict("records")):
        cost_heading = "Joint search cost per 1,000 tasks"
        costs = ranked["search_cost_per_1000_tasks_usd"]

    index = index_of(vendors)
    alone = _group_means(scores, index)
    best_alone = alone.mean().max()
    rows = []
    for a, b in combinations(scores.columns, 2):
        either = _group_means(scores[[a, b]].max(axis=1), index).mean()
        rows.append(
            {
                "Pair": f"{a} + {b}",
                "Tasks": len(alone),
                _EITHER: round(either, 10),
                _ALONE: best_alone,
                "Gain": either - best_alone,
                cost_heading: costs[a] + costs[b],
            }
        )
    frame = pd.DataFrame(rows).sort_values([_EITHER, cost_heading], ascending=[False, True], kind="stable")
    formats = {_EITHER: percent, _ALONE: percent, "Gain": points, cost_heading: dollars}
    note = _NOTE
    if not scores.isin([0, 1]).all(axis=None):
        note += " With part marks, a trial counts for the higher of its two scores."
    return ReportTable("two_vendors", _TITLE, frame.head(_PAIRS_SHOWN), note, formats)


def _shared_scores(cells: Sequence[CellResults]) -> pd.DataFrame:
    """A column for each cell, and a row for each task and repeat that all of them scored.

    Repeats are paired one to one. The best of all repeats would be more than two runs could give.
    """
    return pd.DataFrame({cell.label: cell.by_repeat().stack() for cell in cells}).dropna()


def _group_means(by_trial: ByTask, index: TaskIndex) -> ByTask:
    """A task counts once however many of its repeats were scored, and so do tasks that count as one."""
    return index.group_means(by_trial.groupby(level=0).mean())
