"""From a command to a plan: its settings, and its cells with their tasks."""

import logging
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from evalcore import registry
from evalcore.config.expand import apply, compose_drafts, expand, read_command
from evalcore.config.overrides import command_options
from evalcore.config.presets import Presets
from evalcore.contracts.loader import Loader
from evalcore.contracts.options import expanded
from evalcore.dates import day_of
from evalcore.errors import Refusal
from evalcore.identity import digest
from evalcore.plan import checks
from evalcore.plan.building import build_cells, with_tasks
from evalcore.plan.cells import Cell
from evalcore.plan.folder_defaults import with_folders_model_and_judge
from evalcore.plan.selection import select, selected
from evalcore.plan.shared_settings import settings_of
from evalcore.plan.stored_drafts import stored_drafts
from evalcore.plan.trust import check_trust
from evalcore.records import Task
from evalcore.secrets import load_env, own_file
from evalcore.settings import DEFAULT_CEILING_USD, Settings
from evalcore.store.manifest import has_manifest, read_manifest

log = logging.getLogger("evalcore")


@dataclass(frozen=True)
class Plan:
    settings: Settings
    cells: list[Cell]
    command: tuple[str, ...] = ()
    ceiling_chosen: bool = False
    solve: bool = True  # false when stored trials are only to be judged
    redo: str | None = None  # "vendor_errors" to run again the trials that a vendor's failures touched
    started_at: float = field(default_factory=time.time)  # of the sweep; `since=30d` is counted back from it
    warned: set[str] = field(default_factory=set)

    @property
    def folder(self) -> Path | None:
        return expanded(self.settings.out) if self.settings.out else None

    @property
    def is_race(self) -> bool:
        """Whether a race decides which trials are made. Judging again covers all that are stored."""
        return self.settings.race is not None and self.solve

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
    options = command_options(overrides)
    composed = compose_drafts(overrides, presets)
    drafts = apply(composed, presets)
    settings = settings_of(drafts)

    folder = expanded(settings.out) if settings.out else None
    is_continued = folder is not None and has_manifest(folder)
    started_at = time.time()
    if folder and is_continued:
        started_at = read_manifest(folder).created_at
        check_trust(folder, presets, trusted=options.trust, own_drafts=drafts)
        stored = stored_drafts(folder, presets)
        drafts = apply(with_folders_model_and_judge(composed, stored, presets), presets)
    elif folder:
        _check_own_files_stay_outside(folder)

    start = day_of(started_at)
    cells = build_cells(drafts, overrides, start=start)
    if to_run and not is_continued:
        checks.check_access([service for cell in cells for service in checks.services(cell, cell.judges)])
    names_ceiling = any(override.option == "max_cost_usd" for override in overrides)
    return Plan(
        settings=settings,
        cells=with_tasks(cells, lambda cell: selected(cell.loader, cell.entry.selection), start),
        command=tuple(texts),
        ceiling_chosen=names_ceiling or settings.max_cost_usd != DEFAULT_CEILING_USD,
        redo=options.redo,
        started_at=started_at,
    )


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
        tasks += select(loader, settings_of([draft]))
    return tasks
