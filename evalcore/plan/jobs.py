"""What is left to do: planned minus stored."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from evalcore.calls.policy import is_redone
from evalcore.contracts.backend import Backend
from evalcore.contracts.judge import Judge
from evalcore.contracts.model import Model
from evalcore.errors import Fault
from evalcore.identity import pair_key, seeded_order, verdict_key
from evalcore.plan.cells import Cell
from evalcore.plan.checks import services
from evalcore.plan.planning import Plan
from evalcore.records import VENDOR_CALLS, Task, Trial
from evalcore.store.cells import Slot
from evalcore.store.manifest import CellEntry, JudgeEntry
from evalcore.store.reader import Store


@dataclass(frozen=True, slots=True)
class Matchup:
    """A trial's meeting with one opponent."""

    key: str  # of the pair
    opponent: str  # the key of its trial
    opponent_label: str
    is_against_anchor: bool  # both orders are then this trial's cost, and otherwise one each
    is_opponent_coming: bool  # this run is to make its trial
    is_stored: bool  # the pair is judged already
    orders_to_pay: int


class _Matchups:
    """The pairs that win rates rest on. `to_make` has the keys of the trials that this run is to make."""

    def __init__(self, cells: Sequence[Cell], to_make: Container[str], store: Store) -> None:
        self._cells = {cell.entry.id: cell for cell in cells}
        self._tasks: dict[str, dict[str, Task]] = {}  # by the name of their file, and then by id
        self._to_make = to_make
        self._store = store

    def of(self, cell: CellEntry, judge: JudgeEntry, slot: Slot) -> list[Matchup]:
        """There are none under a judge that grades each trial by itself."""
        if judge.pairing is None:
            return []
        matchups = []
        for opponent_id in judge.pairing.opponents(cell.id, slot.task, slot.repeat):
            opponent = self._cells[opponent_id]
            opponent_key = opponent.entry.trial_key(self._task_in(opponent, slot.task), slot.repeat)
            key = pair_key(slot.key, opponent_key, judge.key, slot.task)
            is_coming = opponent_key in self._to_make
            has_a_new_trial = is_coming or slot.key in self._to_make
            is_stored = not has_a_new_trial and self._store.judged_pair(key) is not None
            matchups.append(
                Matchup(
                    key=key,
                    opponent=opponent_key,
                    opponent_label=opponent.entry.label,
                    is_against_anchor=judge.pairing.anchor is not None,
                    is_opponent_coming=is_coming,
                    is_stored=is_stored,
                    orders_to_pay=0 if is_stored else judge.pairing.orders_per_opponent,
                )
            )
        return matchups

    def can_meet(self, matchup: Matchup) -> bool:
        """Whether the opponent has a finished trial, or may have one by the end of this run."""
        return matchup.is_opponent_coming or self._store.finished(matchup.opponent) is not None

    def _task_in(self, cell: Cell, task: Task) -> Task:
        """The cell's own copy, whose budget or filters may have been read from an older file."""
        if cell.entry.tasks not in self._tasks:
            self._tasks[cell.entry.tasks] = {each.id: each for each in cell.tasks}
        return self._tasks[cell.entry.tasks].get(task.id, task)


@dataclass(slots=True)
class Job:
    """One trial to make, or a stored one, and the verdicts that it still lacks."""

    cell: Cell
    task: Task
    repeat: int
    key: str
    stored: Trial | None
    verdicts: dict[str, tuple[Judge, Task]] = field(default_factory=dict)  # by key
    reuses_search: bool = False  # as far as that is known in advance
    matchups: dict[str, list[Matchup]] = field(default_factory=dict)  # of each verdict that is a win rate

    def gradings_to_pay(self, verdict: str) -> int:
        """For the verdict with this key. Each order of a pair counts as one."""
        if verdict not in self.matchups:
            return 1
        return sum(matchup.orders_to_pay for matchup in self.matchups[verdict])

    def all_matchups(self) -> Iterator[Matchup]:
        for of_one_verdict in self.matchups.values():
            yield from of_one_verdict


def pending(plan: Plan, store: Store) -> list[list[Job]]:
    """Rounds of jobs: one task and repeat across all cells, so that a sweep cut short is still paired.

    Tasks come in seeded order, and so do the cells within each round.
    """
    jobs: dict[str, Job] = {}
    to_make = _trials_to_make(plan, store)
    matchups = _Matchups(plan.cells, to_make, store)
    for cell in plan.cells:
        for job in _jobs_of(cell, to_make, store, matchups):
            # Cells of overlapping datasets share a trial, which is made once.
            shared = jobs.setdefault(job.key, job)
            shared.verdicts.update(job.verdicts)
            shared.matchups.update(job.matchups)

    seed = plan.settings.seed
    rounds: defaultdict[tuple[int, str], list[Job]] = defaultdict(list)
    for job in sorted(jobs.values(), key=lambda job: seeded_order(seed, job.key)):
        rounds[job.repeat, job.task.id].append(job)

    def place(round_jobs: list[Job]) -> tuple[bool, int, bytes]:
        # What has failed before goes last, or a few hopeless tasks could stop every resume at its start.
        was_tried = all(job.key in store.trials for job in round_jobs)
        return was_tried, round_jobs[0].repeat, seeded_order(seed, round_jobs[0].task.id)

    return sorted(rounds.values(), key=place)


def services_needed(rounds: Iterable[list[Job]]) -> list[Backend | Model]:
    """Each backend and model that the jobs would call, once."""
    needed: list[Backend | Model] = []
    for jobs in rounds:
        for job in jobs:
            judges = [judge for judge, _ in job.verdicts.values()]
            for service in services(None if job.stored else job.cell, judges):
                # Equal configs share an instance, and comparing instances is much quicker.
                if not any(service is known for known in needed):
                    needed.append(service)
    return needed


def _jobs_of(cell: Cell, to_make: set[str], store: Store, matchups: _Matchups) -> Iterator[Job]:
    judging = list(cell.judging())
    for slot in cell.slots:
        stored = None if slot.key in to_make else store.finished(slot.key)
        if stored is None and cell.entry.judge_only:
            continue

        job = Job(cell, slot.task, slot.repeat, slot.key, stored)
        for entry, judge in judging:
            verdict = store.verdict(stored, slot.task, entry) if stored else None
            its_matchups = matchups.of(cell.entry, entry, slot)
            will_be_outdated = any(matchup.is_opponent_coming for matchup in its_matchups)
            if verdict and verdict.grade and not will_be_outdated:
                continue
            if stored and not all(map(matchups.can_meet, its_matchups)):
                continue
            key = verdict_key(slot.key, entry.scoring_key, slot.task)
            job.verdicts[key] = (judge, slot.task)
            if entry.pairing:
                job.matchups[key] = its_matchups
        if job.verdicts:
            yield job


def _trials_to_make(plan: Plan, store: Store) -> set[str]:
    """The keys of those that are not finished, or are to be made again with their good calls replayed."""
    calls = store.calls()
    troubled = defaultdict(list)  # calls, by their trial's key
    for call in calls[calls["fault"].notna() | calls["is_empty_search"]].itertuples():
        troubled[call.trial].append(call)
    of_setups = calls.dropna(subset="parts")
    parts = dict(zip(of_setups["id"].tolist(), of_setups["parts"], strict=True))
    keys = set()
    for cell in plan.cells:
        for task, _, key in () if cell.entry.judge_only else cell.slots:
            trial = store.finished(key)
            again = {call.id for call in troubled.get(key, ()) if _is_made_again(call, cell, plan)}
            if (
                trial is None
                or key in plan.stale
                or any(again.intersection(parts.get(call_id, [call_id])) for call_id in trial.calls if again)
                or _cannot_be_judged(trial, task, cell, store)
            ):
                keys.add(key)
    return keys


def _cannot_be_judged(trial: Trial, task: Task, cell: Cell, store: Store) -> bool:
    """Whether it lacks a grade, and the text that a judge would need is damaged."""
    verdicts = (store.verdict(trial, task, entry) for entry, _ in cell.judging())
    lacks_a_grade = not all(verdict and verdict.grade for verdict in verdicts)
    return lacks_a_grade and len(store.read_calls(trial.calls)) < len(trial.calls)


def _is_made_again(call: Any, cell: Cell, plan: Plan) -> bool:
    """For a row of the calls frame. One that timed out is given any longer deadline."""
    fault = None if pd.isna(call.fault) else call.fault
    if plan.redo == "vendor_errors" and is_redone(call.kind, fault, call.found_hits):
        return True
    vendor = next((each for each in cell.vendors if each.name == call.member), cell.vendors[0])
    deadline_s = vendor.fetch_timeout_s if call.kind == "fetch" else vendor.timeout_s
    return bool(fault == Fault.TIMEOUT and call.kind in VENDOR_CALLS and call.deadline_s < deadline_s)
