"""The stored trials that a command's own could not fairly be set against, which `redo=stale` makes again."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from evalcore.config.setups import asked
from evalcore.errors import Refusal
from evalcore.plan.agent_files import AGENT_FILE
from evalcore.plan.cells import Cell
from evalcore.plan.conditions import ADDRESS, Surveyor
from evalcore.plan.continuing import continued
from evalcore.plan.jobs import Job
from evalcore.plan.joining import folder_cells, rebuilt
from evalcore.plan.planning import Plan
from evalcore.results.doubt import are_too_old, conditions_of
from evalcore.results.frames import is_among, read_frames
from evalcore.store.cells import PlannedCell
from evalcore.store.manifest import changed_conditions, spoken
from evalcore.store.reader import Store
from evalcore.text import plural

_MOST_CHANGES_NAMED = 3


@dataclass
class Stale:
    keys: set[str] = field(default_factory=set)
    changes: set[str] = field(default_factory=set)  # the names of the conditions that stop a run
    too_old: int = 0  # how many trials' age stops it

    def cause(self, max_age_days: float) -> str | None:
        causes = []
        if self.changes:
            names = spoken(self.changes)
            named = ", ".join(names[:_MOST_CHANGES_NAMED]) + (", ..." if names[_MOST_CHANGES_NAMED:] else "")
            causes.append(f"Since some of the stored trials ran, this has changed: {named}.")
            if all(name.startswith(AGENT_FILE) for name in names):
                causes.append("(If a file is no part of the agent, add solver.ignore=[FILE].)")
        if self.too_old:
            causes.append(
                f"The new trials would meet {plural(self.too_old, 'stored trial')} whose searches are older "
                f"than max_age_days={max_age_days:g}."
            )
        return " ".join(causes) or None


def with_conditions(plan: Plan, store: Store, surveyor: Surveyor) -> Plan:
    """For a joined plan. A cell that predates conditions is surveyed even if the command does not name it."""
    cells = [surveyor.surveyed(cell) for cell in plan.cells]
    if not plan.solve:
        return replace(plan, cells=cells)
    surveyed = {cell.entry.id for cell in cells if not cell.entry.judge_only}
    bystanders = []
    for old in store.cells:
        if old.entry.predates_conditions and old.entry.id not in surveyed:
            try:
                bystanders.append(surveyor.surveyed(_runnable(old, cells, plan, store)))
            except Refusal:  # its plugin or its files are gone, so nothing shows a change
                continue
    return replace(plan, cells=cells, bystanders=bystanders)


def find_stale(plan: Plan, store: Store, jobs: Sequence[Job]) -> Stale:
    """`plan` has its conditions."""
    stale = Stale()
    if not (plan.solve and store.trials):
        return stale
    cells = folder_cells(plan, store)
    known = plan.known_conditions(store.manifest)
    running = [cell for cell in plan.cells if not cell.entry.judge_only]
    present = {key for cell in running for key in cell.entry.conditions.values()}
    for cell in cells:
        changes: dict[tuple[str, ...], set[str]] = {}
        for task, _, key in cell.slots:
            if (trial := store.finished(key)) is None:
                continue
            ids = conditions_of(trial, store.verdict(trial, task, cell.entry.judges[0]), cell.entry)
            if ids not in changes:
                changes[ids] = changed_conditions(ids, present, known)
                # A released folder resumes from anywhere. Its trials are then doubtful beside the new ones.
                stale.changes |= {
                    name for name in changes[ids] if trial.conditions or not name.startswith(ADDRESS)
                }
            if changes[ids]:
                stale.keys.add(key)
    _add_too_old(stale, plan, store, cells, jobs)
    return stale


def _add_too_old(
    stale: Stale, plan: Plan, store: Store, cells: Sequence[PlannedCell], jobs: Sequence[Job]
) -> None:
    """Age stops no run that only finishes the folder's plan."""
    now, max_age_s = time.time(), plan.settings.max_age_s
    calls = store.calls()
    if not (calls["original_started_at"].fillna(calls["started_at"]) < now - max_age_s).any():
        return
    trials = read_frames(store, cells).trials

    def too_old_beside(fresh: Collection[str]) -> set[str]:
        is_fresh = is_among(trials["key"], fresh) & ~trials["is_baseline"]
        times = trials["searched_at"].where(trials["finished"]).mask(is_fresh, now)
        return set(trials["key"][are_too_old(trials, times, max_age_s)].tolist())

    planned = {slot.key for cell in store.cells for slot in cell.slots}
    added = {job.key for job in jobs if not (job.stored or _buys_no_search(job) or job.key in planned)}
    stale.too_old = len(too_old_beside(added) - too_old_beside(()))
    to_make = {job.key for job in jobs if not job.stored}
    while more := too_old_beside(to_make | stale.keys):  # a fresh trial may leave another behind
        stale.keys |= more


def _buys_no_search(job: Job) -> bool:
    return job.reuses_search and all(is_sure for _, is_sure in asked(job.cell.backend, "search"))


def with_stale_redone(plan: Plan, store: Store, stale: Stale, surveyor: Surveyor) -> Plan:
    """`plan` has its conditions. The stale trials' cells run too, whether or not the command names them."""
    cells = {cell.entry.id: cell for cell in plan.cells}
    for old in store.cells:
        cell = cells.get(old.entry.id)
        if (cell is None or cell.entry.judge_only) and any(slot.key in stale.keys for slot in old.slots):
            regraded = PlannedCell(old.entry, cell.tasks) if cell else old
            try:
                cells[old.entry.id] = surveyor.surveyed(_runnable(regraded, plan.cells, plan, store))
            except Refusal as refusal:
                raise Refusal(
                    f"{stale.cause(plan.settings.max_age_days) or ''} So {old.label} must run again "
                    f"to be compared, and it cannot: {refusal}\nFix that, or run into another out=.".strip()
                ) from refusal
    return replace(plan, cells=list(cells.values()), redo="stale", stale=frozenset(stale.keys))


def _runnable(old: PlannedCell, beside: list[Cell], plan: Plan, store: Store) -> Cell:
    cell = rebuilt(old, old.tasks, store, beside, judge_only=False)
    about_tasks = old.entry.model_dump(include={"dataset_tasks", "dataset_digest"})
    return continued(cell.with_entry(**about_tasks), old, store, plan.warn)
