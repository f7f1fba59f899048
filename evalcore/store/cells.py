"""A cell with its tasks, the trials that it plans, and whether two cells are the same one."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from evalcore.errors import Refusal
from evalcore.identity import digest
from evalcore.records import Task
from evalcore.store.folder import inside, replace_file
from evalcore.store.manifest import AXES, CellEntry


class Slot(NamedTuple):
    """A planned trial."""

    task: Task
    repeat: int  # from 0
    key: str


@dataclass(eq=False)
class PlannedCell:
    """A run adds its plugins to this, and the results add its records."""

    entry: CellEntry
    tasks: list[Task]

    @property
    def label(self) -> str:
        return self.entry.label

    @property
    def is_baseline(self) -> bool:
        return self.entry.baseline

    @cached_property
    def slots(self) -> list[Slot]:
        """Repeat by repeat. Resuming, racing and reporting all set these against the stored trials."""
        return [
            Slot(task, repeat, self.entry.trial_key(task, repeat))
            for repeat in range(self.entry.repeats)
            for task in self.tasks
        ]

    def only(self, task_ids: Container[str]) -> "PlannedCell":
        return PlannedCell(self.entry, [task for task in self.tasks if task.id in task_ids])


def tasks_text(tasks: list[Task]) -> tuple[str, str]:
    """The name that a list of tasks is stored under, and the list as JSON Lines.

    The name is a digest of the text, so any loss is noticed.
    """
    text = "".join(task.model_dump_json(exclude_defaults=True) + "\n" for task in tasks)
    return digest(text), text


def write_tasks(folder: Path, tasks: list[Task]) -> None:
    name, text = tasks_text(tasks)
    replace_file(inside(folder, "tasks", f"{name}.jsonl"), text)


def read_tasks(folder: Path, name: str) -> list[Task]:
    path = inside(folder, "tasks", f"{name}.jsonl")
    try:
        text = path.read_text(encoding="utf-8")  # this also undoes Git's line ends on Windows
        if digest(text) != name:
            raise _tasks_refusal(path, "was cut short or changed")
        return [Task.model_validate_json(line) for line in text.split("\n") if line]
    except (OSError, ValueError) as error:
        raise _tasks_refusal(path, "is missing or damaged") from error


def _tasks_refusal(path: Path, problem: str) -> Refusal:
    return Refusal(
        f"{path} {problem}. Restore it, or remove the folder's sweep.json and run the first command again, "
        "which keeps the stored trials."
    )


def differences(one: CellEntry, other: CellEntry) -> set[tuple[str, str]]:
    """Each axis and option in which two cells differ, of those that can change a result.

    Cells with no differences are the same one, whatever their tasks, repeats and judges.
    """
    found: set[tuple[str, str]] = set()
    for axis in one.options | other.options:
        ours = one.options.get(axis, {})
        theirs = other.options.get(axis, {})
        if ours != theirs:
            found |= {(axis, name) for name in ours | theirs if ours.get(name) != theirs.get(name)}
    if not (one.ignores_params or other.ignores_params):
        found |= {("vendor", name) for name in {*one.removed_fields} ^ {*other.removed_fields}}
    return found


def is_same_cell(one: CellEntry, other: CellEntry) -> bool:
    return one.options == other.options and not differences(one, other)


def partners(old: Sequence[CellEntry], new: Sequence[CellEntry]) -> dict[str, str]:
    """To compare two sweeps: the id of the old cell that is most like each new one, by the new one's id.

    That is the cell of the same vendor with the fewest differences. Where two are equally alike, there is
    none. Two sweeps of one cell each are always compared.
    """
    if len(old) == len(new) == 1:
        return {new[0].id: old[0].id}
    distances = {
        (cell.id, other.id): _distance(cell, other)
        for cell in new
        for other in old
        if cell.names["vendor"] == other.names["vendor"]
    }
    found: dict[str, str] = {}
    for limit in sorted(set(distances.values())):
        near = [ids for ids, distance in distances.items() if distance <= limit]
        free = [
            (new_id, old_id)
            for new_id, old_id in near
            if new_id not in found and old_id not in found.values()
        ]
        for new_id, old_id in free:
            if sum(new_id == one or old_id == other for one, other in free) == 1:
                found[new_id] = old_id
    return {cell.id: found[cell.id] for cell in new if cell.id in found}


def _distance(one: CellEntry, other: CellEntry) -> tuple[int, int, bool]:
    other_presets = sum(one.names[axis] != other.names[axis] for axis in AXES)
    return other_presets, len(differences(one, other)), one.tasks != other.tasks
