"""A person's labels, laid over a cell's trials.

A label belongs to an *item*: one answer to one question with its gold. So it holds for every cell that gave
that answer, under any judge, and is void once the answer or the gold has changed.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from evalcore.contracts.matching import final_answer
from evalcore.identity import digest
from evalcore.inputs.task_groups import what_is_asked
from evalcore.records import Status, Task
from evalcore.results.cells import CellResults, once_per_cell
from evalcore.store.schema import TrialRow

PASS_MARK = 0.5  # a score or a label with partial credit passes from here up

_MOST_CHANGED = 0.1


def question_id(task: Task) -> str:
    return digest(what_is_asked(task))[:12]


def item_id(task: Task, answer: str) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    return "x" + digest(what_is_asked(task), task.gold, task.expected, answer)[:12]


def answer_to_label(trial: TrialRow | None) -> str | None:
    """What the judge was shown. It is empty where the vendor failed, and None for an unfinished trial."""
    if trial is None or trial.status == Status.UNSCORED:
        return None
    return final_answer(trial.answer).strip() if trial.status == Status.OK else ""


def has_answers(cell: CellResults) -> bool:
    """A solver that only retrieves gives nothing to label, and a label cannot check a win rate."""
    return not cell.grades.judge.pairing and any(map(answer_to_label, cell.trial_rows))


class CellLabels:
    """Each series has a row for each planned trial."""

    def __init__(self, cell: CellResults) -> None:
        stored = cell.stored_labels
        drawn = stored.started() if has_answers(cell) else {}
        tasks = list(cell.tasks)
        first_items = [drawn.get(question_id(task)) for task in tasks] * cell.entry.repeats
        items: list[str | None] = []
        is_new = []
        for task, trial, at_first in zip(
            tasks * cell.entry.repeats, cell.trial_rows, first_items, strict=True
        ):
            answer = answer_to_label(trial) if at_first else None
            item = None if answer is None else item_id(task, answer)
            items.append(item)
            is_new.append(item is not None and item not in (at_first or ()))

        self.items = pd.Series(items, dtype=object)  # None outside the tasks that have labels
        self._is_new = pd.Series(is_new, dtype=bool)
        self._vendor_failed = cell.grades.frame["status"] == Status.VENDOR_ERROR
        self._is_scored = cell.grades.frame["score"].notna()
        self._groups = pd.Series(np.tile(cell.index.groups, cell.entry.repeats))
        self._given = self.items.map(stored.scores).astype(float)

    @cached_property
    def scores(self) -> "pd.Series[float]":
        """The label of each trial that the judge scored. A vendor's error stays a miss."""
        return self._given.mask(self._vendor_failed, 0).where(self._given.notna() & self._is_scored)

    @cached_property
    def missing(self) -> "pd.Series[float]":
        """1 for a scored trial that has no label, and 0 for one that has."""
        return self._given.isna().astype(float).where(self._is_scored)

    @cached_property
    def is_outdated(self) -> bool:
        """Whether many answers are newer than the sheet, and have no label.

        The rest are then no random sample, but the answers that stayed the same or that another cell gave.
        """
        started = self._groups[self.items.notna()].nunique()
        changed = self._groups[self._is_new & self._given.isna() & self._is_scored].nunique()
        return changed > _MOST_CHANGED * started

    def beside(self, judged: "pd.Series[float]") -> pd.DataFrame:
        """Whether the person and a judge passed each answer. An answer that was graded alike stands once."""
        has_both = self._given.notna() & judged.notna() & ~self._vendor_failed
        passes = {"item": self.items, "label": self._given >= PASS_MARK, "judge": judged >= PASS_MARK}
        return pd.DataFrame(passes)[has_both].drop_duplicates()


@once_per_cell
def labels_of(cell: CellResults) -> CellLabels:
    return CellLabels(cell)


def void_labels(cells: Sequence[CellResults]) -> int:
    """How many stored labels are of no trial's present answer and gold."""
    present = {item for cell in cells for item in labels_of(cell).items.dropna()}
    return len(cells[0].stored_labels.scores.keys() - present)
