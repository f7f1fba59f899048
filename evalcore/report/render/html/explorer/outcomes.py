"""Every task's scores, causes of loss and flags, by column. The explorer's filters read these."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from evalcore.report.findings.flags import TaskFlags
from evalcore.report.headings import CAUSE_HEADINGS
from evalcore.report.local_paths import shareable
from evalcore.results.cells import CellResults

DISAGREEMENT = 0.25
_UNKNOWN_CAUSE = "unknown"  # in an address, an empty cause would mean any
CAUSES = {cause or _UNKNOWN_CAUSE: heading for cause, heading in CAUSE_HEADINGS.items()}
_EXAMPLES = 2  # of each cause and flag in each cell


class Outcomes:
    """Of cells that share their tasks. A task's position is its place in the explorer's list.

    In a race each cell has only the tasks that count for it, as in the tables. One that counts for no cell
    is not listed.
    """

    def __init__(
        self, cells: list[CellResults], boards: Sequence[Sequence[CellResults]], flagged: TaskFlags
    ) -> None:
        self._cells = cells
        planned = cells[0].as_planned
        self._labels = planned.index.labels
        self._ids = [task.id for task in planned.tasks.bare()]
        self._flagged = flagged
        self._scores = pd.DataFrame({cell.label: cell.task_scores() for cell in cells}, index=self._labels)
        widest_gap, spread = _disagreement(self._scores, boards)
        self._disagree = (widest_gap >= DISAGREEMENT).to_numpy()
        # The last key decides first: disagreements, then the most even splits, then the hardest tasks.
        order = np.lexsort((self._scores.mean(axis=1), -spread, ~self._disagree))
        is_counted = np.any([self._labels.isin(cell.index.labels) for cell in cells], axis=0)
        self.order = order[is_counted[order]]  # the index of the task at each position

    def of_first(self, count: int) -> dict[str, Any]:
        listed = self.order[:count]
        ids = [self._ids[index] for index in listed]
        cells = []
        for cell in self._cells:
            cells.append(
                {
                    "name": shareable(cell.label),
                    "repeats": cell.entry.repeats,
                    "baseline": cell.is_baseline,
                    "scores": _rounded(self._scores[cell.label].iloc[listed]),
                    "losses": self._losses(cell, self._labels[listed]),
                    "flags": self._flags(cell, ids),
                }
            )
        return {"ids": ids, "disagreements": int(self._disagree[listed].sum()), "cells": cells}

    def _losses(self, cell: CellResults, listed: "pd.Index[str]") -> dict[str, list[int]]:
        """For each cause, its task's position for each trial that was lost to it."""
        grades = cell.grades.frame
        positions = np.tile(listed.get_indexer(cell.index.labels), cell.entry.repeats)
        is_lost = (grades["score"] < 1).to_numpy() & (positions >= 0)
        losses = {}
        for cause in CAUSE_HEADINGS:
            lost = positions[is_lost & (grades["cause"] == cause).to_numpy()]
            if len(lost):
                losses[cause or _UNKNOWN_CAUSE] = sorted(lost.tolist())
        return losses

    def _flags(self, cell: CellResults, ids: list[str]) -> dict[str, list[int]]:
        """For each flag, the positions of the tasks that have it."""
        positions = defaultdict(list)
        for position, task_id in enumerate(ids):
            for flag in sorted(self._flagged.get((cell.label, task_id), ())):
                positions[flag].append(position)
        return dict(positions)


def reading_order(outcomes: dict[str, Any]) -> list[int]:
    """The positions, with examples of each cause and flag first, so that no link leads only to scores."""
    examples = set()
    for cell in outcomes["cells"]:
        for positions in [*cell["losses"].values(), *cell["flags"].values()]:
            examples.update(positions[:_EXAMPLES])
    others = [position for position in range(len(outcomes["ids"])) if position not in examples]
    return sorted(examples) + others


def _rounded(scores: "pd.Series[float]") -> list[float]:
    """A score that is neither 0 nor 1 is never rounded to one of them."""
    is_partial = (scores > 0) & (scores < 1)
    rounded = scores.mask(is_partial, scores.round(2).clip(0.01, 0.99))
    return rounded.tolist()  # JSON has null for NaN


def _disagreement(
    scores: pd.DataFrame, boards: Sequence[Sequence[CellResults]]
) -> "tuple[pd.Series[float], pd.Series[float]]":
    """For each task, the widest gap and the largest SD among the vendors of any one leaderboard.

    That no search loses is no disagreement, and neither is that a larger budget wins.
    """
    groups = []
    for board in boards:
        vendors = [cell.label for cell in board if cell.label in scores and not cell.is_baseline]
        if len(vendors) > 1:
            groups.append(scores[vendors])
    if not groups:
        groups = [scores]
    gaps = pd.concat([group.max(axis=1) - group.min(axis=1) for group in groups], axis=1)
    spreads = pd.concat([group.std(axis=1) for group in groups], axis=1)
    return gaps.max(axis=1).round(6), spreads.max(axis=1).fillna(0).round(6)
