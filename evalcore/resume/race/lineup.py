"""Who runs in each race, and on which tasks in which order. Every ranking of a sweep is one race."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from evalcore.identity import seeded_order
from evalcore.inputs.task_groups import task_groups
from evalcore.records import Task
from evalcore.settings import Settings
from evalcore.store.manifest import CellEntry
from evalcore.store.rankings import CellWithTasks, ranking_groups
from evalcore.store.reader import Store
from evalcore.store.upgrade import is_baseline


class StoredCell(NamedTuple):
    entry: CellEntry
    tasks: Sequence[Task]


class RaceSlot(NamedTuple):
    """A trial that a race may need."""

    cell: CellEntry
    task: Task
    place: int  # of its task in the race's order, from 0


@dataclass(frozen=True)
class Lineup:
    """A race takes tasks that count as one together, so each *place* in its order holds a group of them."""

    entrants: list[CellWithTasks]  # no cell ever leaves a folder, so their number never shrinks
    baselines: list[CellWithTasks]  # they run alongside, for as long as the race does
    withdrawn: list[int]  # positions among the entrants
    order: list[list[Task]]

    @property
    def cells(self) -> list[CellWithTasks]:
        return [*self.entrants, *self.baselines]

    @cached_property
    def places(self) -> dict[str, int]:
        """By task id."""
        return {task.id: place for place, group in enumerate(self.order) for task in group}

    def slots(self) -> Iterator[tuple[str, RaceSlot]]:
        """Each with its trial's key."""
        for cell in self.cells:
            for task in cell.tasks:
                if task.id in self.places:
                    slot = RaceSlot(cell.entry, task, self.places[task.id])
                    for repeat in range(cell.entry.repeats):
                        yield cell.entry.trial_key(task, repeat), slot


def stored_cells(store: Store) -> list[StoredCell]:
    return [StoredCell(entry, store.tasks(entry)) for entry in store.manifest.cells]


def lineups(cells: Sequence[CellWithTasks], settings: Settings) -> list[Lineup]:
    """A cell that has no rival is in none."""
    found = []
    for group in ranking_groups(cells):
        entrants = [cell for cell in group if not is_baseline(cell.entry)]
        baselines = [cell for cell in group if is_baseline(cell.entry)]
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


def _shared_tasks(cells: Sequence[CellWithTasks]) -> list[Task]:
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
