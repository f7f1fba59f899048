"""From a command to a plan: its settings, and its cells with their tasks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evalcore import registry
from evalcore.config.expand import Draft, expand
from evalcore.config.overrides import GROUPS, Override, exists
from evalcore.contracts.judge import Judge
from evalcore.contracts.loader import Loader
from evalcore.contracts.options import expanded
from evalcore.errors import Refusal
from evalcore.identity import digest
from evalcore.plan import checks
from evalcore.plan.cells import Cell, Keys, Parts, anchored, budget_limits, build_parts, flat_options
from evalcore.plan.labels import labelled
from evalcore.plan.selection import select
from evalcore.records import Task
from evalcore.secrets import load_env
from evalcore.settings import DEFAULT_CEILING_USD, Selection, Settings
from evalcore.store.manifest import (
    MANIFEST,
    CellEntry,
    JudgeEntry,
    tasks_text,
)

_OF_EACH_CELL = (*Selection.model_fields, "repeats")  # a folder's cells may have been run with their own


@dataclass(frozen=True)
class Plan:
    settings: Settings
    cells: list[Cell]
    command: tuple[str, ...] = ()
    ceiling_chosen: bool = False
    solve: bool = True  # false when stored trials are only to be judged

    @property
    def folder(self) -> Path | None:
        return expanded(self.settings.out) if self.settings.out else None


@dataclass
class Merged:
    """Drafts that differ only in their judge."""

    parts: Parts
    draft: Draft
    judges: list[tuple[Judge, Draft]] = field(default_factory=list)


def make_plan(texts: Sequence[str], *, to_run: bool = False) -> Plan:
    """With `to_run`, a new sweep's missing keys are refused before its dataset is loaded or downloaded."""
    load_env()
    drafts, overrides = expand(texts)
    settings, merged = settings_of(drafts), merge(drafts, overrides)
    if to_run and not (settings.out and exists(f"{settings.out}/{MANIFEST}")):
        checks.check_access([s for m in merged for s in checks.services(m.parts, (j for j, _ in m.judges))])
    chosen = settings.max_cost_usd != DEFAULT_CEILING_USD or any(o.key == "max_cost_usd" for o in overrides)
    cells = build_cells(merged, lambda loader, selection, draft: select(loader, selection))
    return Plan(settings, cells, tuple(texts), chosen)


def selected_tasks(texts: Sequence[str]) -> list[Task]:
    load_env()
    drafts = {digest(draft.config["dataset"]): draft for draft in expand(texts)[0]}.values()
    loaders = [(registry.build(Loader, draft.config["dataset"], "dataset"), draft) for draft in drafts]
    return [task for loader, draft in loaders for task in select(loader, settings_of([draft]))]


def settings_of(drafts: list[Draft]) -> Settings:
    first, *others = ({k: v for k, v in draft.config.items() if k not in GROUPS} for draft in drafts)
    for key in (key for other in others for key in other if other[key] != first.get(key)):
        if key not in _OF_EACH_CELL:
            raise Refusal(f"These presets disagree on '{key}', which all cells share. Set it yourself.")
    return registry.validate(Settings, first)


def merge(drafts: list[Draft], overrides: list[Override]) -> list[Merged]:
    merged: dict[str, Merged] = {}
    for draft in drafts:
        parts, judge = build_parts(draft.config), registry.build(Judge, draft.config["judge"], "judge")
        same = merged.setdefault(digest(_options(parts)), Merged(parts, draft))
        if all(flat_options(judge) != flat_options(other) for other, _ in same.judges):
            same.judges.append((judge, draft))
    kept = [draft for m in merged.values() for _, draft in m.judges]
    for swept in (o for o in overrides if o.key not in GROUPS and len(set(map(repr, o.values))) > 1):
        if len({repr(draft.overrides[swept.key]) for draft in kept if swept.key in draft.overrides}) < 2:
            raise Refusal(f"Sweeping '{swept.key}' would change no result here. Give it one value.")
    checks.refuse(p for m in merged.values() for p in checks.mismatches(m.parts, [j for j, _ in m.judges]))
    return list(merged.values())


def build_cells(
    merged: list[Merged],
    tasks_of: Callable[[Loader, Selection, Draft], list[Task]],
    *,
    as_stored: bool = False,
) -> list[Cell]:
    """With `as_stored`, a cell keeps its stored trials even if a prompt or a corpus has changed since."""
    keys, datasets = Keys(), dict[str, tuple[str, list[Task]]]()
    built = []
    for each in merged:
        settings, stored, loader = settings_of([each.draft]), each.draft.stored, each.parts.loader
        selection = Selection(**settings.model_dump(include=set(Selection.model_fields)))
        if (dataset := digest(flat_options(loader), selection, stored and stored.tasks)) not in datasets:
            tasks = tasks_of(loader, selection, each.draft)
            datasets[dataset] = tasks_text(tasks)[0], tasks
        name, tasks = datasets[dataset]
        judges = {keys.of(judge): (judge, draft) for judge, draft in each.judges}
        checks.refuse(checks.without_gold(loader.name, tasks, [judge for judge, _ in judges.values()]))
        setup = stored.setup if stored and as_stored else keys.setup(each.parts)
        entry = _entry(each, judges, setup=setup, selection=selection, tasks=name, repeats=settings.repeats)
        built.append((entry, each.parts, tasks, tuple(judge for judge, _ in judges.values())))
    entries = labelled([entry for entry, *_ in built])
    return [
        Cell(**vars(parts), entry=entry, tasks=tasks, judges=judges)
        for entry, (_, parts, tasks, judges) in zip(entries, built, strict=True)
    ]


def _options(parts: Parts) -> dict[Any, dict[str, Any]]:
    return {axis: flat_options(part) for axis, part in parts.by_axis().items()}


def _entry(each: Merged, judges: dict[str, tuple[Judge, Draft]], **fields: Any) -> CellEntry:
    parts, draft = each.parts, each.draft
    budget = budget_limits(parts.budget)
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
        budget=budget,
        pinned=tuple(pinned),
        judges=tuple(
            JudgeEntry(
                label="", key=key, config=anchored(own.config["judge"], judge), options=flat_options(judge)
            )
            for key, (judge, own) in judges.items()
        ),
        private=parts.loader.private,
        **fields,
    )
