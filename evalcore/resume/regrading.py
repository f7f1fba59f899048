"""Two cells are never compared on different gold, or by different versions of a judge.

So when a command brings either for some cells, the folder's other cells are graded again too.
"""

from collections.abc import Sequence

from evalcore.config.expand import apply
from evalcore.config.presets import Presets
from evalcore.dates import day_of
from evalcore.errors import Refusal
from evalcore.plan.building import build_cells, with_tasks
from evalcore.plan.cells import Cell
from evalcore.plan.selection import Selected
from evalcore.plan.stored_drafts import stored_drafts
from evalcore.records import Task
from evalcore.resume.continuing import Warn, continued
from evalcore.store.manifest import CellEntry
from evalcore.store.rankings import gold_of
from evalcore.store.reader import Store
from evalcore.text import listed, plural


def with_gold_of(tasks: Sequence[Task], source: Sequence[Task]) -> list[Task]:
    """The tasks, with the gold, metadata and group that `source` has under the same id and question."""
    current = {(task.id, task.question): task for task in source}
    result = []
    for task in tasks:
        now = current.get((task.id, task.question), task)
        gold = {"gold": now.gold, "urls": now.urls, "expected": now.expected}
        about = {"metadata": now.metadata, "group": now.group}
        result.append(task.model_copy(update=gold | about))
    return result


def cells_to_regrade(cells: list[Cell], others: list[CellEntry], store: Store, warn: Warn) -> list[Cell]:
    """Those of the folder's other cells whose grades the command's cells have outdated."""
    regraded: list[Cell] = []
    reasons: dict[str, list[str]] = {}
    for old in others:
        on_its_dataset = [cell for cell in cells if cell.entry.options["dataset"] == old.options["dataset"]]
        tasks = with_gold_of(store.tasks(old), [task for cell in on_its_dataset for task in cell.tasks])
        corrected = sum(gold_of(a) != gold_of(b) for a, b in zip(store.tasks(old), tasks, strict=True))
        if corrected:
            reason = f"The gold of {plural(corrected, 'task')} has changed"
        elif _has_outdated_judge(old, on_its_dataset):
            reason = "A judge's prompt or version has changed"
        else:
            continue
        cell = _judge_only_cell(old, tasks, store, reason, beside=cells + regraded)
        regraded.append(continued(cell, old, store, warn))
        reasons.setdefault(reason, []).append(old.label)
    for reason, labels in reasons.items():
        warn(f"{reason}, so the stored answers of {listed(labels)} are graded again too, with no new search.")
    return regraded


def rebuilt(old: CellEntry, tasks: list[Task], store: Store, beside: list[Cell], *, judge_only: bool) -> Cell:
    """A stored cell that the command does not name, ready to run on these tasks."""
    presets = Presets()
    active = stored_drafts(store.folder, presets).active
    drafts = apply([draft for draft in active if draft.stored and draft.stored.id == old.id], presets)
    start = day_of(store.manifest.created_at)
    cells = build_cells(drafts, judge_only=judge_only, beside=beside, start=start)
    (cell,) = with_tasks(cells, lambda cell: Selected(tasks), start)
    return cell


def _has_outdated_judge(old: CellEntry, cells: list[Cell]) -> bool:
    present = [entry for cell in cells for entry, _ in cell.judging()]
    return any(
        judge.active and judge.options == entry.options and judge.key != entry.key
        for judge in old.judges
        for entry in present
    )


def _judge_only_cell(
    old: CellEntry, tasks: list[Task], store: Store, reason: str, beside: list[Cell]
) -> Cell:
    try:
        return rebuilt(old, tasks, store, beside, judge_only=True)
    except Refusal as refusal:
        raise Refusal(
            f"{reason}, so {old.label} must be graded again to be compared, and it cannot be: {refusal}\n"
            "Fix that, or run the new cells into another out=."
        ) from refusal
