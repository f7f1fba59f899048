"""From a command to a plan: its settings, and its cells with their tasks."""

import logging
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from evalcore import registry
from evalcore.config.composition import has_interpolation
from evalcore.config.expand import (
    Draft,
    apply,
    compose_drafts,
    expand,
    first_config,
    read_command,
    read_overrides,
)
from evalcore.config.overrides import Override, command_options
from evalcore.config.presets import Presets
from evalcore.contracts.loader import Loader
from evalcore.contracts.options import expanded
from evalcore.dates import day_of
from evalcore.errors import Refusal
from evalcore.identity import digest
from evalcore.plan import checks
from evalcore.plan.building import build_cells, settings_of, with_tasks
from evalcore.plan.cells import Cell
from evalcore.plan.filters import with_filters_read
from evalcore.plan.inheritance import inherited
from evalcore.plan.selection import Selected, files_digest, is_unchanged, selected, with_gold_of
from evalcore.plan.stored_drafts import stored_drafts
from evalcore.plan.trust import check_trust
from evalcore.records import Task
from evalcore.secrets import is_hidden, load_env, own_file
from evalcore.settings import DEFAULT_CEILING_USD, Selection, Settings
from evalcore.store.cells import read_tasks
from evalcore.store.manifest import Conditions, Manifest, has_manifest, read_manifest

_FIXED = {"experiment", "out"}
_NEEDING_NEW_TRIALS = {
    "vendor",
    "model",
    "budget",
    "solver",
    "filters",
    "repeats",
    "redo",
    *Selection.model_fields,
}
_CHOOSING_TASKS = {"dataset", "experiment", *Selection.model_fields}

log = logging.getLogger("evalcore")


@dataclass(frozen=True)
class Plan:
    settings: Settings
    cells: list[Cell]
    command: tuple[str, ...] = ()
    ceiling_chosen: bool = False
    solve: bool = True  # false when stored trials are only to be judged
    redo: str | None = None  # as in `CommandOptions`
    stale: frozenset[str] = frozenset()  # the keys of the stored trials that `redo=stale` makes again
    bystanders: Sequence[Cell] = ()  # cells of the folder that do not run, but whose entries change
    started_at: float = field(default_factory=time.time)  # of the sweep; `since=30d` is counted back from it
    warned: set[str] = field(default_factory=set)

    @property
    def folder(self) -> Path | None:
        return expanded(self.settings.out) if self.settings.out else None

    @property
    def is_race(self) -> bool:
        """Whether a race decides which trials are made. Judging again covers all that are stored."""
        return self.settings.race is not None and self.solve

    def known_conditions(self, manifest: Manifest) -> dict[str, Conditions]:
        cells = [*self.bystanders, *self.cells]
        return manifest.conditions | {key: part for cell in cells for key, part in cell.conditions.items()}

    def warn(self, message: str) -> None:
        """Log a warning once, however often the plan is set against its folder."""
        if message not in self.warned:
            self.warned.add(message)
            log.warning(message)


def make_plan(texts: Sequence[str], *, to_run: bool = False) -> Plan:
    """With `to_run`, a new sweep's missing API keys are refused before its dataset is loaded."""
    load_env()
    presets = Presets()
    overrides = read_command(texts, presets)
    own_drafts = cache(lambda: apply(compose_drafts(overrides, presets), presets))  # a folder has its own
    typed = [override.value for override in overrides if override.option == "out"]
    out = typed[0] if typed else first_config(overrides, presets).get("out")
    if has_interpolation(out):
        out = settings_of(own_drafts()).out
    if out and has_manifest(expanded(str(out))):
        return _continuing(expanded(str(out)), tuple(texts), overrides, presets, own_drafts=own_drafts)

    drafts = own_drafts()
    settings = settings_of(drafts)
    if settings.out:
        _check_own_files_stay_outside(expanded(settings.out))
    started_at = time.time()
    cells = build_cells(drafts, overrides, start=day_of(started_at))
    if to_run:
        checks.check_access([service for cell in cells for service in checks.services(cell, cell.judges)])
    return Plan(
        settings=settings,
        cells=with_tasks(cells, lambda cell: selected(cell.loader, cell.entry.selection), day_of(started_at)),
        command=tuple(texts),
        ceiling_chosen=_chooses_ceiling(overrides, settings),
        redo=command_options(overrides).redo,
        started_at=started_at,
    )


def resume_plan(folder: Path, texts: Sequence[str], *, solve: bool = True) -> Plan:
    """Without `solve`, the plan is only to judge the trials that are stored."""
    load_env()
    presets = Presets()
    overrides = read_overrides(texts, presets)
    _check_changes({override.group for override in overrides}, solve=solve)
    command = ("resume" if solve else "rejudge", str(folder), *texts)
    return _continuing(folder, command, overrides, presets, solve=solve)


def _check_own_files_stay_outside(folder: Path) -> None:
    for name in (".env", ".env.local", "conf", "plugins"):
        if own_file(name).exists() and Path.cwd().is_relative_to(os.path.realpath(folder)):
            raise Refusal(
                f"With out={folder}, ./{name} would lie in the sweep's folder, where it is not used. "
                "Choose a folder of its own, such as out=outputs/mine."
            )


def selected_tasks(texts: Sequence[str]) -> list[Task]:
    """The tasks of each dataset that a command names."""
    load_env()
    drafts, _ = expand(texts)
    by_dataset = {digest(draft.config["dataset"]): draft for draft in drafts}
    tasks = []
    for draft in by_dataset.values():
        loader = registry.build(Loader, draft.config["dataset"], "dataset")
        tasks += [with_filters_read(task, None) for task in selected(loader, settings_of([draft])).tasks]
    return tasks


def _continuing(
    folder: Path,
    command: tuple[str, ...],
    overrides: list[Override],
    presets: Presets,
    *,
    solve: bool = True,
    own_drafts: Callable[[], Sequence[Draft]] = list,
) -> Plan:
    """The folder's cells, with the overrides laid over them."""
    manifest = read_manifest(folder)
    options = command_options(overrides)
    check_trust(folder, presets, trusted=options.trust, own_drafts=own_drafts)
    drafts = apply(inherited(stored_drafts(folder, presets), overrides, presets), presets)
    settings = settings_of(drafts)
    if settings.cluster == "slurm" and is_hidden(settings.slurm):
        raise Refusal("An option of `slurm` held a secret, which was not stored. Give that option again.")
    start = day_of(manifest.created_at)
    cells = build_cells(drafts, overrides, judge_only=not solve, start=start)
    names_dataset = any(override.group in _CHOOSING_TASKS for override in overrides)
    return Plan(
        settings=settings.model_copy(update={"out": str(folder)}),
        cells=with_tasks(cells, partial(_tasks_of, folder, manifest, must_read=names_dataset), start),
        command=command,
        ceiling_chosen=manifest.ceiling_chosen or _chooses_ceiling(overrides, settings),
        solve=solve,
        redo=options.redo,
        started_at=manifest.created_at,
    )


def _chooses_ceiling(overrides: list[Override], settings: Settings) -> bool:
    is_named = any(override.option == "max_cost_usd" for override in overrides)
    return is_named or settings.max_cost_usd != DEFAULT_CEILING_USD


def _tasks_of(folder: Path, manifest: Manifest, cell: Cell, *, must_read: bool) -> Selected:
    """The stored tasks stand while their file does. A better reader could reword them, at a cost."""
    entry = cell.entry
    for old in manifest.cells:
        is_same_choice = (old.options["dataset"], old.selection) == (
            entry.options["dataset"],
            entry.selection,
        )
        if is_same_choice and not entry.judge_only and is_unchanged(cell.loader, old, manifest.created_at):
            tasks = read_tasks(folder, old.tasks)
            if not any(checks.without_gold(cell.loader.name, tasks, cell.judges)):
                return Selected(tasks, old.dataset_tasks, files_digest(cell.loader))
    try:
        present = selected(cell.loader, Selection(limit=None) if entry.judge_only else entry.selection)
    except Refusal as refusal:
        if must_read:
            raise
        log.warning("Using the tasks stored in the folder, as the dataset cannot be read. %s", refusal)
        return Selected(read_tasks(folder, entry.tasks))
    if entry.judge_only:
        return Selected(_with_present_gold(read_tasks(folder, entry.tasks), present.tasks))
    return present


def _check_changes(changed: set[str], *, solve: bool) -> None:
    if changed & _FIXED:
        name = min(changed & _FIXED)
        raise Refusal(f"'{name}' cannot be changed here. Run it as a new sweep, or with out=DIR.")
    if changed & _NEEDING_NEW_TRIALS and not solve:
        name = min(changed & _NEEDING_NEW_TRIALS)
        raise Refusal(f"Changing '{name}' would need new trials, and rejudge makes none. Use resume.")


def _with_present_gold(stored: list[Task], present: list[Task]) -> list[Task]:
    in_dataset = {(task.id, task.question) for task in present}
    gone = sum((task.id, task.question) not in in_dataset for task in stored)
    if gone:
        log.warning("The dataset no longer has %s of the stored tasks, so they keep their stored gold.", gone)
    return with_gold_of(stored, present)
