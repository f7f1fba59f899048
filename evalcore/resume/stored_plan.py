"""Plans made from a folder: its cells as they were stored, with a command's overrides laid over them."""

import logging
from collections.abc import Sequence
from pathlib import Path

from evalcore.config.expand import Draft, apply, choices_of, combinations
from evalcore.config.overrides import Override, command_options, parse
from evalcore.config.presets import Presets
from evalcore.dates import day_of
from evalcore.errors import Refusal
from evalcore.plan.building import build_cells, with_tasks
from evalcore.plan.cells import Cell
from evalcore.plan.planning import Plan
from evalcore.plan.selection import Selected, selected
from evalcore.plan.shared_settings import settings_of
from evalcore.plan.stored_drafts import StoredDrafts, stored_drafts
from evalcore.plan.trust import check_trust
from evalcore.records import Task
from evalcore.resume.other_presets import with_preset
from evalcore.resume.regrading import with_gold_of
from evalcore.secrets import is_hidden, load_env
from evalcore.settings import Selection
from evalcore.store.manifest import read_manifest
from evalcore.store.tasks import read_tasks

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
_CHOOSING_TASKS = {"dataset", *Selection.model_fields}
_NO_SELECTION = Selection().model_dump(exclude={"seed", "distinct"})

log = logging.getLogger("evalcore")


def resume_plan(folder: Path, texts: Sequence[str], *, solve: bool = True) -> Plan:
    """Without `solve`, the plan is only to judge the trials that are stored."""
    load_env()
    manifest = read_manifest(folder)
    presets = Presets()
    overrides = parse(texts, presets.options)
    options = command_options(overrides)
    changed = {override.group for override in overrides}
    _check_changes(changed, solve=solve)
    check_trust(folder, presets, trusted=options.trust)

    def tasks_of(cell: Cell) -> Selected:
        try:
            present = selected(cell.loader, cell.entry.selection if solve else Selection(limit=None))
        except Refusal as refusal:
            if changed & _CHOOSING_TASKS:
                raise
            log.warning("Using the tasks stored in the folder, as the dataset cannot be read. %s", refusal)
            return Selected(read_tasks(folder, cell.entry.tasks))
        if solve:
            return present
        return Selected(_with_present_gold(read_tasks(folder, cell.entry.tasks), present.tasks))

    drafts = apply(_drafts(stored_drafts(folder, presets), overrides, presets), presets)
    settings = settings_of(drafts)
    if settings.cluster == "slurm" and is_hidden(settings.slurm):
        raise Refusal("An option of `slurm` held a secret, which was not stored. Give that option again.")
    start = day_of(manifest.created_at)
    cells = build_cells(drafts, overrides, judge_only=not solve, start=start)
    return Plan(
        settings=settings.model_copy(update={"out": str(folder)}),
        cells=with_tasks(cells, tasks_of, start),
        command=("resume" if solve else "rejudge", str(folder), *texts),
        ceiling_chosen=manifest.ceiling_chosen or "max_cost_usd" in changed,
        solve=solve,
        redo=options.redo,
        started_at=manifest.created_at,
    )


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


def _drafts(stored: StoredDrafts, overrides: list[Override], presets: Presets) -> list[Draft]:
    """Each stored draft under each combination of the overrides. Duplicates are merged later."""
    # A new way of choosing tasks replaces the stored one, or `ids` would outlive a later `limit`.
    chooses_tasks = any(override.option in _NO_SELECTION for override in overrides)
    result = []
    for changes in combinations(overrides):
        choices = {group: presets.canonical(group, name) for group, name in choices_of(changes).items()}
        named = [old for old in stored.active if _has_presets(old, choices)]
        others = [old for old in stored.active if not _has_presets(old, choices)]
        for old in named + others:  # a cell that is named comes first, to keep its own tasks and repeats
            start = old.copy()
            start.changes = changes
            if chooses_tasks:
                start.config |= _NO_SELECTION
            drafts = [start]
            for group, name in choices.items():
                drafts = [new for draft in drafts for new in with_preset(draft, group, name, stored, presets)]
            result += drafts
    return result


def _has_presets(draft: Draft, choices: dict[str, str]) -> bool:
    return all(draft.name(group) == name for group, name in choices.items())
