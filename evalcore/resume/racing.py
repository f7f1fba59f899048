"""A command's cells set against the races that its folder holds."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from evalcore.errors import Refusal, suggest
from evalcore.identity import verdict_key
from evalcore.plan.cells import Cell
from evalcore.plan.planning import Plan
from evalcore.resume.continuing import continued
from evalcore.resume.jobs import Job
from evalcore.resume.matching import with_manifest
from evalcore.resume.race.lineup import (
    Lineup,
    StoredCell,
    is_withdrawn,
    lineups,
    stored_cells,
    withdrawal_names,
)
from evalcore.resume.race.outcomes import Pending
from evalcore.resume.regrading import rebuilt
from evalcore.settings import Settings
from evalcore.store.manifest import Manifest
from evalcore.store.rankings import CellWithTasks, gold_of, ranking_groups
from evalcore.store.reader import Records, Store
from evalcore.store.writer import next_run
from evalcore.text import duration, listed


def with_rivals(plan: Plan, store: Store) -> Plan:
    """A race needs all its entrants, so those that the command does not name run too, on its tasks."""
    cells = {cell.entry.id: cell for cell in plan.cells}
    named = {cell.entry.id: cell for cell in plan.cells if not cell.entry.judge_only}
    stored = {entry.id: entry for entry in store.manifest.cells}
    _, manifest = with_manifest(plan, store)
    for group in ranking_groups(folder_cells(manifest, plan, store)):
        ids = [cell.entry.id for cell in group]
        leader = next((named[cell_id] for cell_id in ids if cell_id in named), None)
        if leader is None:
            continue
        for cell_id in ids:
            if cell_id not in named and not is_withdrawn(stored[cell_id], plan.settings):
                rival = _rival(cell_id, leader, list(cells.values()), store)
                cells[cell_id] = continued(rival, stored[cell_id], store, plan.warn)
        new = [named[cell_id].entry.label for cell_id in ids if cell_id not in stored]
        if new and len(new) < len(ids):
            _warn_of_a_late_start(plan, new, store)
    return replace(plan, cells=list(cells.values()))


def folder_cells(manifest: Manifest, plan: Plan, records: Records) -> list[StoredCell]:
    """All the cells of a folder, as they will be once the plan is saved with this manifest."""
    tasks = {}
    if isinstance(records, Store):
        tasks = {cell.entry.id: cell.tasks for cell in stored_cells(records)}
    tasks |= {cell.entry.id: cell.tasks for cell in plan.cells}
    return [StoredCell(entry, tasks[entry.id]) for entry in manifest.cells]


def rounds_needed(
    plan: Plan, manifest: Manifest, records: Records, rounds: list[list[Job]]
) -> list[list[Job]]:
    """Without the jobs that the races are already known to have no use for."""
    from evalcore.resume.race.replay import Races  # only now, since it loads scipy

    cells = folder_cells(manifest, plan, records)
    _check_race(cells, plan.settings)
    races = Races(cells, records, plan.settings, pending_trials(rounds, next_run(records.folder)))
    without_rivals = [cell.entry.label for cell in plan.cells if cell.entry.id not in races.by_cell]
    if without_rivals:
        plan.warn(f"No rival has the conditions of {listed(without_rivals)}, so no race cuts that short.")
    needed = ([job for job in jobs if races.need(job.key)] for jobs in rounds)
    return [jobs for jobs in needed if jobs]


def _check_race(cells: Sequence[CellWithTasks], settings: Settings) -> None:
    known = {name for cell in cells for name in withdrawal_names(cell.entry)}
    for name in settings.withdraw or ():
        if name not in known:
            raise Refusal(f"There is no cell or vendor '{name}' to withdraw. {suggest(name, known)}")
    found = lineups(cells, settings)
    if not found or any(len(lineup.entrants) - len(lineup.withdrawn) < 2 for lineup in found):
        raise Refusal(
            "A race needs two or more vendors on the same tasks, apart from vendor=none and any that are "
            "withdrawn. Add one, as in -m vendor=exa,tavily, or set race=null."
        )


def pending_trials(rounds: Iterable[list[Job]], run: int) -> Pending:
    """A trial that only lacks a further judge's verdict already has the score that a race goes by."""
    keys = set()
    for jobs in rounds:
        for job in jobs:
            if verdict_key(job.key, job.cell.entry.judges[0].scoring_key, job.task) in job.verdicts:
                keys.add(job.key)
    return Pending(frozenset(keys), run)


def with_race_attempt(manifest: Manifest, plan: Plan, records: Records) -> Manifest:
    """Count it if the plan would run one of the folder's races again on other scores, and not carry it on."""
    if not (isinstance(records, Store) and records.trial_rows):
        return manifest
    if not (records.manifest.settings.race and plan.settings.race):
        return manifest
    if not _is_another_attempt(records, folder_cells(manifest, plan, records), plan.settings):
        return manifest
    plan.warn("The judge, gold, repeats or tasks have changed, so the race starts again from its first task.")
    return manifest.model_copy(update={"race_attempt": manifest.race_attempt + 1})


def _is_another_attempt(store: Store, cells: Sequence[CellWithTasks], settings: Settings) -> bool:
    before = lineups(stored_cells(store), store.manifest.settings)
    by_cell = {cell.entry.id: lineup for lineup in before for cell in lineup.entrants}
    for lineup in lineups(cells, settings):
        for cell in lineup.entrants:
            old = by_cell.get(cell.entry.id)
            if old:
                terms = zip(_terms(old, cell.entry.id), _terms(lineup, cell.entry.id), strict=False)
                if any(old_term != new_term for old_term, new_term in terms):
                    return True
    return False


def _terms(lineup: Lineup, cell_id: str) -> Iterator[object]:
    """All that decides an entrant's scores. More tasks only add to the end."""
    (entry,) = (cell.entry for cell in lineup.entrants if cell.entry.id == cell_id)
    yield entry.setup, entry.judges[0].scoring_key, entry.repeats
    for group in lineup.order:
        yield {(task.id, task.question): gold_of(task) for task in group}


def _rival(cell_id: str, leader: Cell, beside: list[Cell], store: Store) -> Cell:
    (old,) = (entry for entry in store.manifest.cells if entry.id == cell_id)
    try:
        cell = rebuilt(old, leader.tasks, store, beside, judge_only=False)
    except Refusal as refusal:
        raise Refusal(
            f"{old.label} is in this race, and cannot be run: {refusal}\n"
            f"Fix that, or add withdraw={old.names['vendor']}."
        ) from refusal
    entry = leader.entry
    return cell.with_entry(
        selection=entry.selection, repeats=entry.repeats, dataset_tasks=entry.dataset_tasks
    )


def _warn_of_a_late_start(plan: Plan, labels: list[str], store: Store) -> None:
    if store.trial_rows:
        oldest_at = min(trial.ended_at for trial in store.trial_rows.values())
        age = duration(max(0, time.time() - oldest_at))
        plan.warn(
            f"The race is replayed from its first task with {listed(labels)}, so a drop may be undone. "
            f"The others' stored trials are up to {age} old, and the web may have changed since."
        )
