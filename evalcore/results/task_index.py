"""Tasks as the index of a frame, and means over those that count as one."""

from collections.abc import Sequence
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from evalcore.inputs.task_groups import task_groups
from evalcore.records import AnyTask
from evalcore.results.columns import text_column
from evalcore.store.manifest import CellEntry
from evalcore.store.reader import Store

ByTask = TypeVar("ByTask", "pd.Series[float]", pd.DataFrame)


class TaskIndex:
    """The tasks may come from several cells, and so hold one twice."""

    def __init__(self, tasks: Sequence[AnyTask]) -> None:
        labels = text_column(f"{task.id}\n{task.question}" for task in tasks)
        self.labels: pd.Index[str] = pd.Index(labels)
        self.groups = np.array(task_groups(tasks), dtype=int)  # for each task, where its group starts
        self.group_count = int((self.groups == np.arange(len(tasks))).sum())

    def group_means(self, by_task: ByTask) -> ByTask:
        """A row for each group, under its first task's label. Tests and counts are made on these.

        Take the differences between two cells first, so that they stay paired within a group. The means are
        rounded, so that sums of thirds which are equal count as equal.
        """
        if self.group_count == len(self.labels):
            return by_task
        return self.by_group(by_task).groupby(level=0, sort=False).mean().round(12)

    def by_group(self, by_task: ByTask) -> ByTask:
        """The same rows, each under the label of its group's first task."""
        if self.group_count == len(self.labels):
            return by_task
        group_of = pd.Series(self.labels[self.groups], index=self.labels)
        group_of = group_of[~self.labels.duplicated()]
        return by_task.set_axis(pd.Index(group_of.reindex(by_task.index)))


_INDEXES: WeakKeyDictionary[Store, dict[str, TaskIndex]] = WeakKeyDictionary()


def shared_index(store: Store, cell: CellEntry, tasks: Sequence[AnyTask]) -> TaskIndex:
    """Of all of a cell's tasks. Cells that have the same tasks share one."""
    by_file = _INDEXES.setdefault(store, {})
    if cell.tasks not in by_file:
        by_file[cell.tasks] = TaskIndex(tasks)
    return by_file[cell.tasks]
