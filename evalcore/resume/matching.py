"""A plan and its folder. The command's cells run; the folder's other cells stay in its reports."""

import uuid
from dataclasses import replace
from pathlib import Path

from evalcore.config.expand import Draft
from evalcore.config.presets import Presets
from evalcore.errors import Refusal
from evalcore.identity import digest
from evalcore.plan.cell_builder import CellBuilder
from evalcore.plan.cells import Cell
from evalcore.plan.labels import labelled
from evalcore.plan.planning import Plan
from evalcore.plan.secret_options import hand_over_secrets, take_over_secrets
from evalcore.plan.stored_drafts import stored_config
from evalcore.plan.trust import remember_as_own
from evalcore.resume.continuing import continued, with_stored_judge_keys
from evalcore.resume.format_1 import reasoning_warning, without_newly_read_urls
from evalcore.resume.regrading import cells_to_regrade
from evalcore.secrets import Secrets, load_env
from evalcore.store.cell_identity import has_moved, is_same_cell, remove_same_fields, removed_fields
from evalcore.store.looks import looks_after
from evalcore.store.manifest import CellEntry, Manifest, write_manifest
from evalcore.store.reader import Records, Store
from evalcore.store.schema import FORMAT
from evalcore.store.tasks import write_tasks


def join(plan: Plan, records: Records) -> Plan:
    """The plan with its cells as the folder has them, and with the other cells that must be graded again."""
    stored = records.manifest.cells if isinstance(records, Store) else ()
    cells = _told_apart(plan.cells, stored)
    if not isinstance(records, Store):
        return replace(plan, cells=cells)

    cells = without_newly_read_urls(with_stored_judge_keys(cells, records), records)
    # A stored cell that the command names exactly cannot be claimed by a similar one.
    unclaimed = [old for old in stored if not any(is_same_cell(old, cell.entry) for cell in cells)]
    joined = []
    for cell in cells:
        old = _stored_entry(cell, records, unclaimed)
        if old:
            unclaimed = [other for other in unclaimed if other.id != old.id]
            joined.append(continued(cell, old, records, plan.warn))
        elif any(other.id == cell.entry.id for other in stored):  # the id of a cell whose files then moved
            joined.append(cell.with_entry(id=uuid.uuid4().hex[:12]))
        else:
            joined.append(cell)
    joined += cells_to_regrade(joined, unclaimed, records, plan.warn)
    warning = reasoning_warning(joined, records)
    if warning:
        plan.warn(warning)
    return replace(plan, cells=joined)


def with_manifest(plan: Plan, records: Records) -> tuple[Plan, Manifest]:
    """The folder's next manifest, and a joined plan with the labels that its cells have there."""
    if isinstance(records, Store):
        before = records.manifest
    else:
        name = records.folder.resolve().name
        before = Manifest(
            id=uuid.uuid4().hex,
            name=name,
            created_at=plan.started_at,
            commands=(),
            settings=plan.settings,
            cells=(),
        )
    entries = {entry.id: entry for entry in before.cells} | {cell.entry.id: cell.entry for cell in plan.cells}
    entries = {entry.id: entry for entry in labelled(list(entries.values()))}
    manifest = before.model_copy(
        update={
            "format": FORMAT,
            "commands": (*before.commands, tuple(_secrets_of(plan).hide(plan.command))),
            "ceiling_chosen": plan.ceiling_chosen,
            "settings": plan.settings,
            "cells": tuple(entries.values()),
            "looks": looks_after(plan.cells, records) if isinstance(records, Store) else (),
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


def restore(store: Store, vendor_keys: dict[str, str], *, solve: bool, redo: str | None = None) -> Plan:
    """A saved plan exactly as it was made, for a worker. `vendor_keys` names its cells by id."""
    load_env()
    presets = Presets()
    builder = CellBuilder(judge_only=True)  # the stored keys stand, so no prompt or corpus need be read
    cells = []
    for entry in store.manifest.cells:
        if entry.id not in vendor_keys:
            continue
        by_judge = {}
        for judge in entry.judges:
            if judge.active:
                config = stored_config(store.manifest, entry, judge, presets)
                take_over_secrets(config, entry.id, judge.key)
                by_judge[judge.key] = builder.build(Draft(config, stored=entry))
        judges = {key: cell.judges[0] for key, cell in by_judge.items()}
        cell = replace(by_judge[entry.judges[0].key], vendor_key=vendor_keys[entry.id])
        cells.append(replace(cell, entry=entry, judges_by_key=judges, tasks=store.tasks(entry)))
    return Plan(store.manifest.settings, cells, solve=solve, redo=redo)


def _told_apart(cells: list[Cell], stored: tuple[CellEntry, ...]) -> list[Cell]:
    """Give a cell its own key if it differs from another only in the request fields that it removes.

    Format 1 left nulls out of every key, so the first such cell of a folder keeps the plain one.
    """
    entries = [*stored, *(cell.entry for cell in cells)]
    result = []
    for cell in cells:
        entry = cell.entry
        first = next(other for other in entries if other.options["vendor"] == entry.options["vendor"])
        has_plain_key = any(is_same_cell(old, entry) and old.setup == entry.setup for old in stored)
        if entry.judge_only or has_plain_key or remove_same_fields(first, entry):
            result.append(cell)
        else:
            result.append(cell.with_entry(setup=digest(entry.setup, removed_fields(entry))))
    return result


def _stored_entry(cell: Cell, store: Store, unclaimed: list[CellEntry]) -> CellEntry | None:
    def questions(entry: CellEntry) -> set[str]:
        tasks = cell.tasks if entry is cell.entry else store.tasks(entry)
        return {task.question for task in tasks}

    same = [old for old in store.manifest.cells if is_same_cell(old, cell.entry)]
    for old in same:
        if old.id == cell.entry.id or len(same) == 1:
            return old
    if same:
        raise Refusal(
            f"{store.folder} has cells that differ only in a secret, so this command could mean either. "
            "Continue them with `resume`."
        )
    for old in unclaimed:
        if has_moved(old, cell.entry, questions):
            return old
    return None
