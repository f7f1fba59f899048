"""Which cells may be ranked together. A report's leaderboards and a sweep's races are these same groups."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Protocol, TypeVar

from evalcore.records import Status, Task, Trial
from evalcore.store.manifest import CellEntry
from evalcore.store.schema import TrialRow

MAX_UNSCORED = 0.1
"""The share of its trials beyond which a cell is incomplete, and is not ranked."""


class CellWithTasks(Protocol):
    @property
    def entry(self) -> CellEntry: ...

    @property
    def tasks(self) -> Sequence[Task]: ...


T = TypeVar("T")
AnyCell = TypeVar("AnyCell", bound=CellWithTasks)


def grouped(items: Iterable[T], by: Callable[[T], Hashable]) -> list[list[T]]:
    """The items in groups for which `by` gives the same value, in order of first appearance."""
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(by(item), []).append(item)
    return list(groups.values())


def has_most_trials(trials: Sequence[Trial | TrialRow | None]) -> bool:
    """Whether enough of a cell's planned trials have finished for it to be ranked, once they are graded."""
    missing = sum(trial is None or trial.status == Status.UNSCORED for trial in trials)
    return missing <= MAX_UNSCORED * len(trials)


def conditions(cell: CellWithTasks) -> tuple[str, ...]:
    """What cells must share before one table may hold their results."""
    variants = cell.entry.variants
    return variants["dataset"], variants["budget"], variants["solver"], variants.get("filters", "")


def with_same_conditions_and_judge(cells: Sequence[AnyCell]) -> list[list[AnyCell]]:
    return grouped(cells, lambda cell: (conditions(cell), cell.entry.judges[0].key))


def ranking_groups(cells: Sequence[AnyCell]) -> list[list[AnyCell]]:
    """The cells in groups that differ only in the vendor or, where there is one vendor, in the model."""
    groups: list[list[AnyCell]] = []
    for group in with_same_conditions_and_judge(cells):
        vendors = {cell.entry.variants["vendor"] for cell in group}
        if len(vendors) == 1:
            groups.append(group)
        else:
            groups += grouped(group, lambda cell: cell.entry.variants["model"])
    return [part for group in groups for part in _with_same_gold(group)]


def tasks_with_different_gold(a: CellWithTasks, b: CellWithTasks) -> set[str]:
    """The ids of the tasks that both cells have, but with different gold."""
    if a.entry.tasks == b.entry.tasks:  # a file of tasks is named by its content
        return set()
    in_a = {(task.id, task.question): task for task in a.tasks}
    different = set()
    for task in b.tasks:
        same_task = in_a.get((task.id, task.question))
        if same_task and gold_of(same_task) != gold_of(task):
            different.add(task.id)
    return different


def gold_of(task: Task) -> tuple[object, ...]:
    return task.gold, task.urls, task.expected


def _with_same_gold(cells: Sequence[AnyCell]) -> list[list[AnyCell]]:
    """The cells in groups within which no task has two golds."""
    groups: list[list[AnyCell]] = []
    for cell in cells:
        for group in groups:
            if not any(tasks_with_different_gold(cell, other) for other in group):
                group.append(cell)
                break
        else:
            groups.append([cell])
    return groups
