"""Plans made from a folder: its cells as they were stored, with a command's overrides laid over them."""

import logging
from collections.abc import Iterator, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

from evalcore import registry
from evalcore.config.expand import Draft, accepts, apply, choices_of, combinations, set_option
from evalcore.config.overrides import Override, literal, parse
from evalcore.config.presets import KINDS, Presets
from evalcore.contracts.loader import Loader
from evalcore.contracts.options import lookup
from evalcore.errors import Refusal
from evalcore.plan.planning import Plan, build_cells, merge, settings_of
from evalcore.plan.selection import select
from evalcore.records import Task
from evalcore.secrets import load_env
from evalcore.settings import Selection
from evalcore.store.manifest import AXES, Manifest, read_manifest, read_tasks

_CARRIED = ("rps", "model", "client")  # options that mean the same whatever the preset
_SIZES: dict[str, Any] = {"limit": "auto", "start": None, "end": None, "ids": None}

log = logging.getLogger("evalcore")


def resume_plan(folder: Path, texts: Sequence[str], *, solve: bool = True) -> Plan:
    """Without `solve`, the plan is only to judge the trials that are stored."""
    load_env()
    manifest, presets = read_manifest(folder), Presets()
    overrides = parse(texts, presets.options)
    groups = {override.group for override in overrides}
    for key in sorted(groups & {"experiment", "out"}):
        raise Refusal(f"'{key}' cannot be changed here. Run it as a new sweep, or with out=DIR.")
    for key in sorted(groups & {*AXES[1:], *Selection.model_fields, "repeats"} if not solve else ()):
        raise Refusal(f"Changing '{key}' would need new trials, and rejudge makes none. Use resume.")

    def tasks(loader: Loader, selection: Selection, draft: Draft) -> list[Task]:
        assert draft.stored
        try:
            fresh = select(loader, selection if solve else Selection(limit=None))
        except Refusal as refusal:
            if groups & {"dataset", *Selection.model_fields}:
                raise
            log.warning("Using the tasks stored in the folder, as the dataset cannot be read. %s", refusal)
            return read_tasks(folder, draft.stored.tasks)
        return fresh if solve else _with_new_gold(read_tasks(folder, draft.stored.tasks), fresh)

    drafts = _drafts(manifest, overrides, presets)
    return Plan(
        settings=settings_of(drafts).model_copy(update={"out": str(folder)}),
        cells=build_cells(merge(drafts, overrides), tasks, as_stored=not solve),
        command=("resume" if solve else "rejudge", str(folder), *texts),
        ceiling_chosen=manifest.ceiling_chosen or "max_cost_usd" in groups,
        solve=solve,
    )


def _with_new_gold(stored: list[Task], fresh: list[Task]) -> list[Task]:
    now = {(task.id, task.question): task for task in fresh}
    if gone := sum((task.id, task.question) not in now for task in stored):
        log.warning("The dataset no longer has %s of the stored tasks, so they keep their stored gold.", gone)
    fields = ("gold", "urls", "expected", "metadata")
    return [
        task.model_copy(
            update={name: getattr(now.get((task.id, task.question), task), name) for name in fields}
        )
        for task in stored
    ]


def _drafts(manifest: Manifest, overrides: list[Override], presets: Presets) -> list[Draft]:
    # A new way of choosing tasks replaces the stored one, or `ids` would outlive a later `limit`.
    sizes = _SIZES if any(override.key in _SIZES for override in overrides) else {}
    active: list[Draft] = []
    retired: list[Draft] = []
    for cell in manifest.cells:
        own = cell.selection.model_dump(mode="json") | sizes | {"repeats": cell.repeats}
        for judge in cell.judges:
            config: dict[Any, Any] = {
                **manifest.settings.model_dump(mode="json"),
                **own,
                **cell.config,
                "judge": judge.config,
            }
            (active if judge.active else retired).append(Draft(literal(config), cell.overrides, cell))
    starts = []
    for each in combinations(overrides):
        choices = {group: presets.canonical(group, name) for group, name in choices_of(each).items()}
        # A cell that is named comes first, so that it keeps its own tasks and repeats.
        for old in sorted(active, key=lambda old: any(_name(old, g) != name for g, name in choices.items())):
            starts += [(draft, each) for draft in _rechosen(old, choices, active, retired, presets)]
    return apply(starts, presets)


def _rechosen(
    old: Draft, choices: dict[str, str], active: list[Draft], retired: list[Draft], presets: Presets
) -> Iterator[Draft]:
    """A stored draft under other presets. One that the folder already has keeps its stored options."""
    if not choices:
        yield Draft(deepcopy(old.config), dict(old.overrides), old.stored)
        return
    (group, name), *others = choices.items()
    known = [draft for draft in active if _name(draft, group) == name]
    known = known or [draft for draft in retired if _name(draft, group) == name][:1]
    for source in [old] if _name(old, group) == name else known or [_fresh(old, group, name, presets)]:
        kept = {key: value for key, value in old.overrides.items() if not key.startswith(f"{group}.")}
        kept |= {key: value for key, value in source.overrides.items() if key.startswith(f"{group}.")}
        draft = Draft(old.config | {group: source.config[group]}, kept, old.stored)
        yield from _rechosen(draft, dict(others), active, retired, presets)


def _fresh(old: Draft, group: str, name: str, presets: Presets) -> Draft:
    """A preset that is new to the folder, with those of the first command's options that still apply."""
    experiment = {key: value for key, value in old.overrides.items() if key == "experiment"}
    draft = Draft(deepcopy(old.config), {})
    draft.config[group] = presets.compose(experiment | {group: name})[group]
    selector = registry.SELECTORS[KINDS[group]] if group in KINDS else "name"
    alike = group != "dataset" and draft.config[group].get(selector) == old.config[group].get(selector)
    former = (
        presets.compose(experiment | {group: _name(old, group)})
        if _name(old, group) in presets.options(group)
        else {}
    )
    for key in sorted((key for key in old.overrides if key.startswith(f"{group}.")), key=len):
        # What tells two presets apart must survive, or exa_deep could run as a fast search.
        shared = alike and lookup(former, key) == lookup(draft.config, key)
        if (shared or key.split(".")[1] in _CARRIED) and accepts(draft.config, key):
            draft.overrides[key] = old.overrides[key]
            set_option(draft.config, key, deepcopy(old.overrides[key]), presets)
    return draft


def _name(draft: Draft, group: str) -> str:
    return str(draft.config[group]["name"])
