"""Making a plan: from a command, or from a folder and what is to change in it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evalcore import registry
from evalcore.contracts.data import Loader
from evalcore.contracts.judge import Judge
from evalcore.errors import Refusal
from evalcore.identity import digest
from evalcore.keys import load_env
from evalcore.plan import checks
from evalcore.plan.cells import Cell, Keys, Parts, anchored, build_parts, flat_options
from evalcore.plan.expand import Draft, expand, extend
from evalcore.plan.labels import labelled
from evalcore.plan.overrides import GROUPS, Override
from evalcore.plan.selection import select
from evalcore.records import Task
from evalcore.settings import DEFAULT_CEILING_USD, Settings
from evalcore.store.manifest import (
    AXES,
    MANIFEST,
    CellEntry,
    JudgeEntry,
    read_manifest,
    read_tasks,
    tasks_text,
)

_SELECTION = ("dataset", "limit", "seed", "start", "end", "ids")

log = logging.getLogger("evalcore")


@dataclass(frozen=True)
class Plan:
    settings: Settings
    cells: list[Cell]
    command: tuple[str, ...] = ()
    ceiling_chosen: bool = False
    solve: bool = True  # false when stored trials are only to be judged

    @property
    def folder(self) -> Path | None:
        return Path(self.settings.out).expanduser() if self.settings.out else None


@dataclass
class _Merged:
    """Drafts that differ only in their judge."""

    parts: Parts
    draft: Draft
    judges: list[tuple[Judge, Draft]] = field(default_factory=list)


def make_plan(texts: Sequence[str], *, to_run: bool = False) -> Plan:
    """With `to_run`, a new sweep's missing keys are refused before its dataset is loaded or downloaded."""
    load_env()
    drafts, overrides = expand(texts)
    settings, merged = _settings(drafts), _merge(drafts, overrides)
    if to_run and not (settings.out and Path(settings.out, MANIFEST).expanduser().exists()):
        checks.check_access([s for m in merged for s in checks.services(m.parts, (j for j, _ in m.judges))])
    chosen = settings.max_cost_usd != DEFAULT_CEILING_USD or any(o.key == "max_cost_usd" for o in overrides)
    return Plan(settings, _cells(merged, settings, {}, {}), tuple(texts), chosen)


def resume_plan(folder: Path, texts: Sequence[str], *, solve: bool = True) -> Plan:
    load_env()
    manifest = read_manifest(folder)
    drafts, overrides = extend(manifest, texts)
    if not solve and (
        keys := [o.key for o in overrides if o.group in (*AXES[1:], "repeats", *_SELECTION[1:])]
    ):
        raise Refusal(f"'{keys[0]}' would need new trials, and rejudge makes none. Use `evalcore resume`.")
    settings = _settings(drafts).model_copy(update={"out": str(folder)})
    reselected = any(override.group in _SELECTION for override in overrides)
    fallbacks = {} if reselected else {digest(cell.options["dataset"]): cell.tasks for cell in manifest.cells}
    # Stored trials are judged as they are, even if a prompt or a corpus has changed since.
    stored = {} if solve else {_attempt(cell.options): cell for cell in manifest.cells}
    cells = _cells(_merge(drafts, overrides), settings, fallbacks, stored)
    chosen = manifest.ceiling_chosen or any(override.key == "max_cost_usd" for override in overrides)
    return Plan(settings, cells, ("resume" if solve else "rejudge", str(folder), *texts), chosen, solve)


def selected_tasks(texts: Sequence[str]) -> list[Task]:
    load_env()
    drafts, _ = expand(texts)
    settings = _settings(drafts)
    datasets = {digest(draft.config["dataset"]): draft.config["dataset"] for draft in drafts}.values()
    return [task for data in datasets for task in select(registry.build(Loader, data, "dataset"), settings)]


def _settings(drafts: list[Draft]) -> Settings:
    each = [{key: value for key, value in draft.config.items() if key not in GROUPS} for draft in drafts]
    if differing := [key for other in each for key in other if other[key] != each[0].get(key)]:
        raise Refusal(f"These presets disagree on '{differing[0]}', which all cells share. Set it yourself.")
    return registry.validate(Settings, each[0])


def _merge(drafts: list[Draft], overrides: list[Override]) -> list[_Merged]:
    merged: dict[str, _Merged] = {}
    for draft in drafts:
        parts, judge = build_parts(draft.config), registry.build(Judge, draft.config["judge"], "judge")
        same = merged.setdefault(digest(_options(parts)), _Merged(parts, draft))
        if all(flat_options(judge) != flat_options(other) for other, _ in same.judges):
            same.judges.append((judge, draft))
    kept = [draft for m in merged.values() for _, draft in m.judges]
    for swept in (o for o in overrides if o.key not in GROUPS and len(set(map(repr, o.values))) > 1):
        if len({repr(draft.overrides[swept.key]) for draft in kept if swept.key in draft.overrides}) < 2:
            raise Refusal(f"Sweeping '{swept.key}' would change no result here. Give it one value.")
    checks.refuse(p for m in merged.values() for p in checks.mismatches(m.parts, [j for j, _ in m.judges]))
    return list(merged.values())


def _cells(
    merged: list[_Merged], settings: Settings, fallbacks: dict[str, str], stored: dict[str, CellEntry]
) -> list[Cell]:
    keys, datasets = Keys(), dict[str, tuple[str, list[Task]]]()
    built = []
    for each in merged:
        if (dataset := digest(flat_options(each.parts.loader))) not in datasets:
            tasks = _tasks(each.parts.loader, settings, fallbacks.get(dataset))
            datasets[dataset] = tasks_text(tasks)[0], tasks
        name, tasks = datasets[dataset]
        judges = {keys.of(judge): (judge, draft) for judge, draft in each.judges}
        checks.refuse(checks.without_gold(each.parts.loader.name, tasks, [j for j, _ in judges.values()]))
        old = stored.get(_attempt(_options(each.parts)))
        entry = _entry(each, judges, old.setup if old else keys.setup(each.parts), name, settings.repeats)
        built.append((entry, each.parts, tasks, tuple(judge for judge, _ in judges.values())))
    entries = labelled([entry for entry, *_ in built])
    return [
        Cell(**vars(parts), entry=entry, tasks=tasks, judges=judges)
        for entry, (_, parts, tasks, judges) in zip(entries, built, strict=True)
    ]


def _tasks(loader: Loader, settings: Settings, fallback: str | None) -> list[Task]:
    try:
        return select(loader, settings)
    except Refusal as refusal:
        if fallback is None:
            raise
        log.warning("Using the tasks stored in the folder, as the dataset cannot be read. %s", refusal)
        return read_tasks(Path(str(settings.out)), fallback)


def _options(parts: Parts) -> dict[Any, dict[str, Any]]:
    return {axis: flat_options(part) for axis, part in parts.by_axis().items()}


def _attempt(options: dict[Any, dict[str, Any]]) -> str:
    return digest([options[axis] for axis in AXES if axis != "dataset"])


def _entry(
    each: _Merged, judges: dict[str, tuple[Judge, Draft]], setup: str, tasks: str, repeats: int
) -> CellEntry:
    parts, draft = each.parts, each.draft
    budget = parts.budget.model_dump(exclude={"name"})
    # A task's own budget gives way to the command line, and cannot turn on a tool that the budget lacks.
    pinned = [name for name, limit in budget.items() if limit == 0 or f"budget.{name}" in draft.overrides]
    return CellEntry(
        id=digest(_options(parts))[:12],
        label="",
        names={axis: part.name if part else "" for axis, part in parts.by_axis().items()},
        variants={},
        options=_options(parts),
        config={axis: anchored(draft.config[axis], part) for axis, part in parts.by_axis().items()},
        overrides=draft.overrides,
        setup=setup,
        budget=budget,
        pinned=tuple(pinned),
        judges=tuple(
            JudgeEntry(
                label="", key=key, config=anchored(own.config["judge"], judge), options=flat_options(judge)
            )
            for key, (judge, own) in judges.items()
        ),
        tasks=tasks,
        repeats=repeats,
        private=parts.loader.private,
    )
