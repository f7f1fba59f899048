"""A plan joins its folder. The command's cells run, and the folder's other cells stay in its reports."""

import uuid
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from evalcore.config.composition import literal
from evalcore.config.expand import Draft, apply
from evalcore.config.presets import Presets
from evalcore.contracts.judge import ModelJudge
from evalcore.dates import day_of
from evalcore.errors import Refusal
from evalcore.identity import digest
from evalcore.plan.building import CellBuilder, build_cells, with_tasks
from evalcore.plan.cells import Cell
from evalcore.plan.continuing import Warn, continued, with_stored_judge_keys
from evalcore.plan.labels import labelled
from evalcore.plan.planning import Plan
from evalcore.plan.selection import NOT_AS_READ, Selected, with_gold_of
from evalcore.plan.stored_drafts import hand_over_secrets, stored_config, stored_drafts, take_over_secrets
from evalcore.plan.trust import remember_as_own
from evalcore.records import Task
from evalcore.results.rankings import gold_of, grouped, is_enough_to_rank
from evalcore.secrets import Secrets, load_env
from evalcore.store.cells import PlannedCell, differences, is_same_cell, tasks_text, write_tasks
from evalcore.store.manifest import (
    LEAST_TASKS_OF_A_LOOK,
    UNKNOWN_CONTENT,
    CellEntry,
    Look,
    Manifest,
    blank_manifest,
    has_manifest,
    write_manifest,
)
from evalcore.store.migrate import FORMAT
from evalcore.store.reader import Store
from evalcore.text import listed, plural

_REPORT_FILES = ("summary.csv", "trials.csv", "comparisons.csv", "report.md", "report.html")


def open_store(plan: Plan, folder: Path) -> Store:
    """A folder that is not yet a sweep's has no cells."""
    if has_manifest(folder):
        return Store(folder)
    if folder.is_file():
        raise Refusal(f"{folder} is a file. Choose a folder for out=.")
    others_files = [name for name in _REPORT_FILES if (folder / name).exists()]
    if others_files and not (folder / "records").exists():
        raise Refusal(
            f"{folder} is not a sweep's folder, and its {others_files[0]} would be lost. Choose another out=."
        )
    return Store(folder, blank_manifest(folder, plan.settings, plan.started_at))


def join(plan: Plan, store: Store) -> Plan:
    """The plan with its cells as the folder has them, and with the other cells that must be graded again."""
    cells = with_stored_judge_keys(_told_apart(plan.cells, store.manifest.cells), store)
    cells = _without_unneeded_urls(cells, store)
    # A stored cell that the command names exactly cannot be claimed by a similar one.
    unclaimed = [old for old in store.cells if not any(is_same_cell(old.entry, cell.entry) for cell in cells)]
    joined = []
    for cell in cells:
        old = _stored_cell(cell, store, unclaimed)
        if old:
            unclaimed = [other for other in unclaimed if other is not old]
            joined.append(continued(cell, old, store, plan.warn))
        else:
            joined.append(_as_new(cell, [*store.cells, *joined]))
    return replace(plan, cells=joined + _cells_to_regrade(joined, unclaimed, store, plan.warn))


def folder_cells(plan: Plan, store: Store) -> list[PlannedCell]:
    """All the cells of a folder as they will be once a joined plan is saved, with their labels there."""
    by_id = {cell.entry.id: cell for cell in [*store.cells, *plan.bystanders, *plan.cells]}
    entries = labelled([cell.entry for cell in by_id.values()])
    return [PlannedCell(entry, by_id[entry.id].tasks) for entry in entries]


def with_manifest(plan: Plan, store: Store) -> tuple[Plan, Manifest]:
    """The folder's next manifest, and a joined plan with the labels that its cells have there."""
    entries = {cell.entry.id: cell.entry for cell in folder_cells(plan, store)}
    manifest = store.manifest.model_copy(
        update={
            "format": FORMAT,
            "commands": (*store.manifest.commands, tuple(_secrets_of(plan).hide(plan.command))),
            "ceiling_chosen": plan.ceiling_chosen,
            "settings": plan.settings,
            "cells": tuple(entries.values()),
            "conditions": plan.known_conditions(store.manifest),
            "looks": _looks_after(plan.cells, store),
        }
    )
    cells = [replace(cell, entry=entries[cell.entry.id]) for cell in plan.cells]
    return replace(plan, cells=cells), manifest


def _secrets_of(plan: Plan) -> Secrets:
    parts = [(cell.loader, cell.backend, cell.model, cell.solver, *cell.judges) for cell in plan.cells]
    return Secrets([part.model_dump(warnings=False) for of_a_cell in parts for part in of_a_cell if part])


def save(plan: Plan, manifest: Manifest, folder: Path) -> None:
    """Store a plan, so that reports, workers and later commands can take it up."""
    for tasks in {cell.entry.tasks: cell.tasks for cell in plan.cells}.values():
        write_tasks(folder, tasks)
    write_manifest(folder, manifest)
    remember_as_own(folder)
    if plan.settings.workers > 1 or plan.settings.cluster != "local":
        hand_over_secrets(plan.cells)


def restore(store: Store, vendor_keys: dict[str, dict[str, str]], *, solve: bool) -> Plan:
    """A saved plan exactly as it was made, for a worker. `vendor_keys` names its cells by id."""
    load_env()
    presets = Presets()
    # The stored keys stand, so no prompt or corpus need be read.
    builder = CellBuilder(judge_only=True, start=day_of(store.manifest.created_at))
    cells = []
    for stored in store.cells:
        entry = stored.entry
        if entry.id not in vendor_keys:
            continue
        by_judge = {}
        for judge in entry.judges:
            if judge.active:
                config = stored_config(store.manifest, entry, judge, presets)
                take_over_secrets(config, entry.id, judge.key)
                by_judge[judge.key] = builder.build(Draft(config, stored=entry))
        judges = {key: cell.judges[0] for key, cell in by_judge.items()}
        cell = replace(by_judge[entry.judges[0].key], vendor_keys=vendor_keys[entry.id])
        conditions = {key: store.manifest.conditions[key] for key in entry.conditions.values()}
        cells.append(
            replace(cell, entry=entry, judges_by_key=judges, tasks=stored.tasks, conditions=conditions)
        )
    return Plan(store.manifest.settings, cells, solve=solve)


def _told_apart(cells: list[Cell], stored: tuple[CellEntry, ...]) -> list[Cell]:
    """Give a cell its own key if it differs from another only in the request fields that it removes.

    A key leaves out every null, so the first such cell of a folder keeps the plain one.
    """
    entries = [*stored, *(cell.entry for cell in cells)]
    result = []
    for cell in cells:
        entry = cell.entry
        first = next(other for other in entries if other.options["vendor"] == entry.options["vendor"])
        if entry.judge_only or not any(axis == "vendor" for axis, _ in differences(first, entry)):
            result.append(cell)
        else:
            result.append(cell.with_entry(setup=digest(entry.setup, entry.removed_fields)))
    return result


def _as_new(cell: Cell, others: Sequence[PlannedCell]) -> Cell:
    """Another cell may hold its id, or its key, from before that cell's files were moved or edited."""
    entry = cell.entry
    if any(other.entry.id == entry.id for other in others):
        cell = cell.with_entry(id=uuid.uuid4().hex[:12])
    holders = [other.entry for other in others if other.entry.setup == entry.setup]
    if any(axis in ("vendor", "solver") for other in holders for axis, _ in differences(other, entry)):
        cell = cell.with_entry(setup=digest(entry.setup, entry.options["vendor"], entry.options["solver"]))
    return cell


def _stored_cell(cell: Cell, store: Store, unclaimed: list[PlannedCell]) -> PlannedCell | None:
    same = [old for old in store.cells if is_same_cell(old.entry, cell.entry)]
    for old in same:
        if old.entry.id == cell.entry.id or len(same) == 1:
            return old
    if same:
        raise Refusal(
            f"{store.folder} has cells that differ only in a secret, so this command could mean either. "
            "Continue them with `resume`."
        )
    return next((old for old in unclaimed if _has_moved(old, cell)), None)


def _has_moved(old: PlannedCell, new: PlannedCell) -> bool:
    """Whether a cell is a stored one whose files have moved, or whose dataset was saved again."""
    before, now = old.entry, new.entry
    axes = {axis for axis, _ in differences(before, now)}
    content_key = before.setup if before.content_key in ("", UNKNOWN_CONTENT) else before.content_key
    same_limits = (before.budget, before.removed_fields) == (now.budget, now.removed_fields)
    same_content = same_limits and content_key == now.content_key
    if before.names != now.names or "filters" in axes or not (axes == {"dataset"} or same_content):
        return False
    asked = [{task.question for task in cell.tasks} for cell in (old, new)]
    return len(set.intersection(*asked)) >= min(map(len, asked)) / 2


def _without_unneeded_urls(cells: list[Cell], store: Store) -> list[Cell]:
    """Gold URLs are in a verdict's key, so adding them would buy every grade again.

    A task that a model has graded without them stays so, until one of the judges needs them.
    """
    result = list(cells)
    for alike in grouped(cells, lambda cell: digest(cell.entry.options["dataset"])):
        graded = _graded_without_urls(alike, store)
        judges = [judge for cell in alike for judge in cell.judges]
        for cell in alike if graded else ():
            tasks = []
            for task in cell.tasks:
                expected = {name: gold for name, gold in task.expected.items() if name != "url_grades"}
                as_stored = task.model_copy(update={"urls": (), "expected": expected})
                needs_urls = any(judge.applies(task) and not judge.applies(as_stored) for judge in judges)
                tasks.append(as_stored if (task.id, task.gold) in graded and not needs_urls else task)
            if tasks != cell.tasks:  # so the file is read again next time
                changes = {"tasks": tasks_text(tasks)[0], "dataset_digest": NOT_AS_READ}
                result[cells.index(cell)] = replace(cell, tasks=tasks).with_entry(**changes)
    return result


def _graded_without_urls(cells: list[Cell], store: Store) -> set[tuple[str, tuple[str, ...]]]:
    """The id and gold of each such task of the cells' dataset, by a model judge that they still use."""
    if not any(task.urls for cell in cells for task in cell.tasks):
        return set()
    paid = {entry.key for cell in cells for entry, judge in cell.judging() if isinstance(judge, ModelJudge)}
    graded = set()
    for old in store.cells:
        if old.entry.options["dataset"] == cells[0].entry.options["dataset"]:
            judges = [judge for judge in old.entry.judges if judge.key in paid]
            for task, _, key in old.slots:
                trial = store.finished(key)
                if trial and not task.urls and any(store.verdict(trial, task, judge) for judge in judges):
                    graded.add((task.id, task.gold))
    return graded


def _looks_after(cells: Sequence[PlannedCell], store: Store) -> tuple[Look, ...]:
    """The folder's looks, once these cells have taken the place of those that it has.

    A look is stored when a command moves on from it, so finishing a plan, `report` and `rejudge` make none.
    """
    manifest = store.manifest
    new_sizes = {cell.entry.id: len(cell.tasks) * cell.entry.repeats for cell in cells}
    seen: defaultdict[tuple[int, int], list[str]] = defaultdict(list)
    for old in store.cells:
        cell_id, repeats = old.entry.id, old.entry.repeats
        if new_sizes.get(cell_id, len(old.slots)) == len(old.slots):
            continue
        if manifest.settings.race:
            tasks = 0  # a size that is chosen in or after a race depends on it, so the whole race is one look
        elif len(old.tasks) >= LEAST_TASKS_OF_A_LOOK and has_most_trials(old, store):
            tasks = len(old.tasks)
        else:  # an incomplete cell, such as one that stopped at the ceiling, was given no verdict
            continue
        if all(
            look.tasks * look.repeats < tasks * repeats for look in manifest.looks if cell_id in look.cells
        ):
            seen[tasks, repeats].append(cell_id)
    new = [Look(cells=tuple(ids), tasks=tasks, repeats=repeats) for (tasks, repeats), ids in seen.items()]
    return (*manifest.looks, *new)


def has_most_trials(cell: PlannedCell, store: Store) -> bool:
    """Whether enough of its trials have finished for it to be ranked, once they are graded."""
    return is_enough_to_rank(
        sum(store.finished(slot.key) is not None for slot in cell.slots), len(cell.slots)
    )


def _cells_to_regrade(cells: list[Cell], others: list[PlannedCell], store: Store, warn: Warn) -> list[Cell]:
    """Those of the folder's other cells whose grades the command's cells have outdated.

    Two cells are never compared on different gold, or by different versions of a judge.
    """
    regraded: list[Cell] = []
    reasons: dict[str, list[str]] = {}
    for old in others:
        on_its_dataset = [
            cell for cell in cells if cell.entry.options["dataset"] == old.entry.options["dataset"]
        ]
        tasks = with_gold_of(old.tasks, [task for cell in on_its_dataset for task in cell.tasks])
        corrected = sum(gold_of(a) != gold_of(b) for a, b in zip(old.tasks, tasks, strict=True))
        if corrected:
            reason = f"The gold of {plural(corrected, 'task')} has changed"
        elif _has_outdated_judge(old.entry, on_its_dataset):
            reason = "A judge's prompt or version has changed"
        else:
            continue
        try:
            cell = rebuilt(old, tasks, store, cells + regraded, judge_only=True)
        except Refusal as refusal:
            raise Refusal(
                f"{reason}, so {old.label} must be graded again to be compared, and it cannot be: {refusal}\n"
                "Fix that, or run the new cells into another out=."
            ) from refusal
        regraded.append(continued(cell, old, store, warn))
        reasons.setdefault(reason, []).append(old.label)
    for reason, labels in reasons.items():
        warn(f"{reason}, so the stored answers of {listed(labels)} are graded again too, with no new search.")
    return regraded


def rebuilt(
    old: PlannedCell, tasks: list[Task], store: Store, beside: list[Cell], *, judge_only: bool
) -> Cell:
    """A stored cell that the command does not name, ready to run on these tasks."""
    presets = Presets()
    active = stored_drafts(store.folder, presets).active
    drafts = [draft for draft in active if draft.stored and draft.stored.id == old.entry.id]
    for draft, named in product(drafts, beside):
        is_same_agent = named.entry.options["solver"] == old.entry.options["solver"]
        if is_same_agent and (folder := named.entry.config["solver"].get("folder")):  # it may have moved
            draft.config["solver"] |= literal({"folder": folder})
    start = day_of(store.manifest.created_at)
    cells = build_cells(apply(drafts, presets), judge_only=judge_only, beside=beside, start=start)
    (cell,) = with_tasks(cells, lambda cell: Selected(tasks), start)
    return cell


def _has_outdated_judge(old: CellEntry, cells: list[Cell]) -> bool:
    present = [entry for cell in cells for entry, _ in cell.judging()]
    return any(
        judge.active and judge.options == entry.options and judge.key != entry.key
        for judge in old.judges
        for entry in present
    )
