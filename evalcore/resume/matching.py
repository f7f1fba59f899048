"""A plan and its folder. The command's cells run; the folder's other cells stay in its reports."""

import logging
import time
import uuid
from dataclasses import replace
from pathlib import Path

from evalcore import registry
from evalcore.contracts.judge import Judge
from evalcore.plan.cells import Cell, build_parts
from evalcore.plan.labels import labelled
from evalcore.plan.planning import Plan
from evalcore.secrets import load_env
from evalcore.store.manifest import (
    AXES,
    MANIFEST,
    CellEntry,
    Manifest,
    read_manifest,
    read_tasks,
    write_manifest,
    write_tasks,
)
from evalcore.store.reader import Store

log = logging.getLogger("evalcore")


def join(plan: Plan, folder: Path) -> tuple[Plan, Manifest]:
    """The plan with the ids and labels that its cells have in the folder, and the folder's next manifest."""
    before = read_manifest(folder) if (folder / MANIFEST).exists() else None
    entries = {entry.id: entry for entry in before.cells} if before else {}
    # A stored cell that the command names exactly is not up for grabs by a similar one.
    free = {
        id_: old for id_, old in entries.items() if all(old.options != c.entry.options for c in plan.cells)
    }
    ids = []
    for cell in plan.cells:
        old = next((old for old in entries.values() if old.options == cell.entry.options), None)
        old = old or next(
            (free.pop(old.id) for old in list(free.values()) if _moved(old, cell, folder)), None
        )
        entry = _continued(old, cell, folder) if old else cell.entry
        if not old and entry.id in entries:
            entry = entry.model_copy(update={"id": uuid.uuid4().hex[:12]})
        entries[entry.id] = entry
        ids.append(entry.id)
    entries = {entry.id: entry for entry in labelled(list(entries.values()))}
    manifest = Manifest(
        id=before.id if before else uuid.uuid4().hex,
        name=before.name if before else folder.resolve().name,
        created_at=before.created_at if before else time.time(),
        commands=(*(before.commands if before else ()), plan.command),
        ceiling_chosen=plan.ceiling_chosen,
        settings=plan.settings,
        cells=tuple(entries.values()),
    )
    cells = [replace(cell, entry=entries[id_]) for cell, id_ in zip(plan.cells, ids, strict=True)]
    return replace(plan, cells=cells), manifest


def _moved(old: CellEntry, cell: Cell, folder: Path) -> bool:
    """Whether a cell is a stored one whose files have moved, or whose dataset was saved again."""
    new = cell.entry
    same_attempt = all(old.options[axis] == new.options[axis] for axis in AXES if axis != "dataset")
    if old.names != new.names or not (same_attempt or (old.setup, old.budget) == (new.setup, new.budget)):
        return False
    before, now = ({task.question for task in tasks} for tasks in (read_tasks(folder, old.tasks), cell.tasks))
    return 2 * len(before & now) >= min(len(before), len(now))


def _continued(old: CellEntry, cell: Cell, folder: Path) -> CellEntry:
    new = cell.entry
    before = read_tasks(folder, old.tasks) if old.tasks != new.tasks else []
    if old.repeats > new.repeats or {task.id for task in before} - {task.id for task in cell.tasks}:
        log.warning(
            "Some of the tasks or repeats of %s now leave the reports. Their records are kept.", old.label
        )
    if old.setup != new.setup:
        log.warning("A prompt, corpus or plugin of %s has changed, so its trials are done again.", old.label)
    active = {judge.key for judge in new.judges}
    retired = [judge.model_copy(update={"active": False}) for judge in old.judges if judge.key not in active]
    return new.model_copy(update={"id": old.id, "judges": (*new.judges, *retired)})


def save(plan: Plan, manifest: Manifest, folder: Path) -> None:
    for tasks in {cell.entry.tasks: cell.tasks for cell in plan.cells}.values():
        write_tasks(folder, tasks)
    write_manifest(folder, manifest)


def restore(store: Store, cell_ids: list[str], *, solve: bool) -> Plan:
    """A saved plan exactly as it was made, for a worker."""
    load_env()
    cells = [
        Cell(
            **vars(build_parts(entry.config)),
            entry=entry,
            tasks=store.tasks(entry),
            judges=tuple(registry.build(Judge, j.config, "judge") for j in entry.judges if j.active),
        )
        for entry in store.manifest.cells
        if entry.id in cell_ids
    ]
    return Plan(store.manifest.settings, cells, solve=solve)
