"""Which cells may be ranked together. A report's leaderboards and a sweep's races are these same groups."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import TypeVar

from evalcore.contracts.judge import Judge
from evalcore.identity import seeded_order
from evalcore.inputs.task_groups import task_groups
from evalcore.records import Task
from evalcore.results.trusted import find_trusted
from evalcore.settings import Settings
from evalcore.store.cells import PlannedCell
from evalcore.store.manifest import CellEntry

T = TypeVar("T")
AnyCell = TypeVar("AnyCell", bound=PlannedCell)


_MOST_UNSCORED = 0.1


def is_enough_to_rank(done: int, planned: int) -> bool:
    """Whether so few of a cell's trials are missing that it may be ranked."""
    return planned - done <= _MOST_UNSCORED * planned


def grouped(items: Iterable[T], by: Callable[[T], Hashable]) -> list[list[T]]:
    """The items in groups for which `by` gives the same value, in order of first appearance."""
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(by(item), []).append(item)
    return list(groups.values())


def conditions(cell: PlannedCell) -> tuple[str, ...]:
    """What cells must share before a judge's own table may hold their results."""
    variants = cell.entry.variants
    return variants["dataset"], variants["budget"], variants["solver"], variants.get("filters", "")


def ranking_groups(cells: Sequence[AnyCell], *, by_vendor: bool = False) -> list[list[AnyCell]]:
    """All the cells on the same tasks, gold and judge are ranked together, whatever else differs.

    `by_vendor` is for a stored race that was run with a ranking for each model, budget, solver and filters.
    Stored win rates that were measured in such rankings keep them too.
    """
    groups: list[list[AnyCell]] = []
    for group in grouped(cells, lambda cell: (cell.entry.variants["dataset"], cell.entry.judges[0].key)):
        if by_vendor or _met_other_opponents(group):
            groups += _by_vendor(group)
        elif _has_a_board_for_each_budget(group):
            groups += grouped(group, lambda cell: cell.entry.names["budget"])
        else:
            groups.append(group)
    return [part for group in groups for part in _with_same_gold(group)]


def _by_vendor(cells: Sequence[AnyCell]) -> list[list[AnyCell]]:
    """In groups that differ only in the vendor or, where there is one vendor, in the model."""
    groups: list[list[AnyCell]] = []
    for group in grouped(cells, conditions):
        if len({cell.entry.variants["vendor"] for cell in group}) == 1:
            groups.append(group)
        else:
            groups += grouped(group, lambda cell: cell.entry.variants["model"])
    return groups


def _met_other_opponents(cells: Sequence[PlannedCell]) -> bool:
    """Whether two have win rates from contests that had no cell in common."""
    pairings = (cell.entry.judges[0].pairing for cell in cells)
    contests = {frozenset(pairing.cells) for pairing in pairings if pairing}
    return any(first.isdisjoint(second) for first, second in combinations(contests, 2))


def _has_a_board_for_each_budget(cells: Sequence[PlannedCell]) -> bool:
    if len({cell.entry.names["budget"] for cell in cells}) == 1:
        return False
    try:
        judge = find_trusted(Judge, str(cells[0].entry.judges[0].config.get("plugin")))
    except Exception:  # `JudgeHooks` warns of a judge that cannot be loaded
        return False
    return judge.ranks_budgets_apart


def tasks_with_different_gold(a: PlannedCell, b: PlannedCell) -> set[str]:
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


@dataclass(frozen=True)
class Lineup:
    """A race takes tasks that count as one together, so each *place* in its order holds a group of them."""

    entrants: list[PlannedCell]  # no cell ever leaves a folder, so their number never shrinks
    baselines: list[PlannedCell]  # they run alongside, for as long as the race does
    withdrawn: list[int]  # positions among the entrants
    order: list[list[Task]]

    @property
    def cells(self) -> list[PlannedCell]:
        return [*self.entrants, *self.baselines]

    @cached_property
    def places(self) -> dict[str, int]:
        """By task id."""
        return {task.id: place for place, group in enumerate(self.order) for task in group}


def lineups(cells: Sequence[PlannedCell], settings: Settings, *, by_vendor: bool = False) -> list[Lineup]:
    """A cell that has no rival is in none."""
    found = []
    for group in ranking_groups(cells, by_vendor=by_vendor):
        entrants = [cell for cell in group if not cell.entry.baseline]
        baselines = [cell for cell in group if cell.entry.baseline]
        withdrawn = [number for number, cell in enumerate(entrants) if is_withdrawn(cell.entry, settings)]
        starters = [cell for number, cell in enumerate(entrants) if number not in withdrawn]
        if len(entrants) > 1 and starters:
            order = _in_seeded_order(_shared_tasks(starters), settings.seed)
            if order:
                found.append(Lineup(entrants, baselines, withdrawn, order))
    return found


def is_anchor(cell: CellEntry) -> bool:
    """Whether a judge of pairs compares each of the others with it."""
    return any(judge.active and judge.pairing and judge.pairing.anchor == cell.id for judge in cell.judges)


def withdrawal_names(cell: CellEntry) -> set[str]:
    return {cell.label, cell.names["vendor"]}


def is_withdrawn(cell: CellEntry, settings: Settings) -> bool:
    return not withdrawal_names(cell).isdisjoint(settings.withdraw or ())


def _shared_tasks(cells: Sequence[PlannedCell]) -> list[Task]:
    first, *others = {cell.entry.tasks: cell.tasks for cell in cells}.values()
    in_each_other = [{(task.id, task.question) for task in tasks} for tasks in others]
    return [task for task in first if all((task.id, task.question) in other for other in in_each_other)]


def _in_seeded_order(tasks: list[Task], seed: int) -> list[list[Task]]:
    """The order in which `limit` samples single tasks, so that a larger limit keeps its beginning.

    A group goes by its name, or by its first row. By the earliest of all its tasks, a large group would come
    sooner than a small one, and a race that stops early would be decided on the most copied questions.
    """
    groups: defaultdict[int, list[Task]] = defaultdict(list)
    for task, group in zip(tasks, task_groups(tasks), strict=True):
        groups[group].append(task)

    def place(group: list[Task]) -> bytes:
        return seeded_order(seed, group[0].group or group[0].id)

    return sorted(groups.values(), key=place)
