"""Whether two cells were graded against the same gold."""

from collections.abc import Sequence

from evalcore.records import Task
from evalcore.results.cells import CellResults


def tasks_with_different_gold(a: CellResults, b: CellResults) -> set[str]:
    """The ids of the tasks that both cells have, but with different gold."""
    if a.entry.tasks == b.entry.tasks:  # a file of tasks is named by its content
        return set()
    in_a = {(task.id, task.question): task for task in a.tasks}
    different = set()
    for task in b.tasks:
        same_task = in_a.get((task.id, task.question))
        if same_task and _gold(same_task) != _gold(task):
            different.add(task.id)
    return different


def with_same_gold(cells: Sequence[CellResults]) -> list[list[CellResults]]:
    """The cells in groups within which no task has two golds."""
    groups: list[list[CellResults]] = []
    for cell in cells:
        for group in groups:
            if not any(tasks_with_different_gold(cell, other) for other in group):
                group.append(cell)
                break
        else:
            groups.append([cell])
    return groups


def _gold(task: Task) -> tuple[object, ...]:
    return task.gold, task.urls, task.expected
