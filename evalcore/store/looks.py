"""How often a cell's results have been tested. Extending a run until it shows a winner finds false ones.

A look is stored when a command moves on from it, so finishing a plan, `report` and `rejudge` make none.
"""

from collections import defaultdict
from collections.abc import Sequence

from evalcore.records import Status
from evalcore.store.manifest import CellEntry, Look
from evalcore.store.rankings import MAX_UNSCORED, CellWithTasks
from evalcore.store.reader import Store

LEAST_TASKS = 30  # a smaller run is a trial of the set-up, and seldom gives a verdict


def looks_after(cells: Sequence[CellWithTasks], store: Store) -> tuple[Look, ...]:
    """The folder's looks, once these cells have taken the place of those that it has."""
    looks = store.manifest.looks
    new_sizes = {cell.entry.id: len(cell.tasks) * cell.entry.repeats for cell in cells}
    seen: defaultdict[tuple[int, int], list[str]] = defaultdict(list)
    for old in store.manifest.cells:
        tasks = len(store.tasks(old))
        if new_sizes.get(old.id, tasks * old.repeats) == tasks * old.repeats:
            continue
        if store.manifest.settings.race:
            # A size that is chosen in or after a race depends on it, so the whole race counts as one look.
            size = (0, old.repeats)
        elif tasks >= LEAST_TASKS and _was_ranked(old, store):
            size = (tasks, old.repeats)
        else:
            continue
        if all(trials < size[0] * size[1] for trials in _trials_at_looks(looks, old.id)):
            seen[size].append(old.id)
    new = [Look(cells=tuple(ids), tasks=tasks, repeats=repeats) for (tasks, repeats), ids in seen.items()]
    return (*looks, *new)


def look_number(cell: CellWithTasks, looks: Sequence[Look]) -> int:
    """From 1. Going back to fewer tasks goes back to the look that they had."""
    trials = len(cell.tasks) * cell.entry.repeats
    return 1 + sum(earlier < trials for earlier in _trials_at_looks(looks, cell.entry.id))


def _trials_at_looks(looks: Sequence[Look], cell_id: str) -> list[int]:
    return [look.tasks * look.repeats for look in looks if cell_id in look.cells]


def _was_ranked(cell: CellEntry, store: Store) -> bool:
    """An incomplete cell, such as one that stopped at the ceiling, was given no verdict."""
    tasks = store.tasks(cell)
    unscored = 0
    for repeat in range(cell.repeats):
        for task in tasks:
            trial = store.trial_rows.get(cell.trial_key(task, repeat))
            if trial is None or trial.status == Status.UNSCORED:
                unscored += 1
    return unscored <= MAX_UNSCORED * len(tasks) * cell.repeats
