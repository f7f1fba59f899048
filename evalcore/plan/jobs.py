"""What is left to do: planned minus stored."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Any, NamedTuple

import pandas as pd

from evalcore.calls.policy import is_redone
from evalcore.contracts.backend import Backend
from evalcore.contracts.judge import Judge
from evalcore.contracts.model import Model
from evalcore.errors import Fault
from evalcore.garbage import without_garbage_collection
from evalcore.identity import pair_key, seeded_order, verdict_key
from evalcore.plan.cells import Cell
from evalcore.plan.checks import services
from evalcore.plan.planning import Plan
from evalcore.records import VENDOR_CALLS, Task, Trial, Verdict
from evalcore.store.manifest import JudgeEntry, Pairing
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


class Grading(NamedTuple):
    """A verdict that a trial lacks, by one of a cell's judges."""

    cell: Cell
    entry: JudgeEntry
    task: Task
    matchups: Sequence[Matchup]  # if it is a win rate

    @property
    def judge(self) -> Judge:
        return self.cell.judges_by_key[self.entry.key]

    @property
    def times_to_pay(self) -> int:
        """Each order of a pair counts as one."""
        return sum(matchup.orders_to_pay for matchup in self.matchups) if self.entry.pairing else 1


@dataclass(eq=False)
class Job:
    """One trial to make, or a stored one, and the verdicts that it still lacks.

    Its keys are made when they are first read. They take longer than all the rest, and a new sweep is priced,
    and perhaps refused, without them.
    """

    cell: Cell
    task: Task
    repeat: int
    stored: Trial | None = None
    gradings: Sequence[Grading] = ()
    reuses_search: bool = False  # as far as that is known in advance

    @cached_property
    def key(self) -> str:
        return self.cell.entry.trial_key(self.task, self.repeat)

    @cached_property
    def verdicts(self) -> dict[str, tuple[Judge, Task]]:
        """By key."""
        return {self.key_of(each): (each.judge, each.task) for each in self.gradings}

    @cached_property
    def matchups(self) -> dict[str, Sequence[Matchup]]:
        """By the key of each verdict that is a win rate."""
        return {self.key_of(each): each.matchups for each in self.gradings if each.entry.pairing}

    def key_of(self, grading: Grading) -> str:
        return verdict_key(self.key, grading.entry.scoring_key, grading.task)

    def all_matchups(self) -> Iterator[Matchup]:
        for grading in self.gradings:
            yield from grading.matchups


class _Gradings:
    """The verdicts that the planned trials lack, with the pairs that win rates rest on."""

    def __init__(self, cells: Sequence[Cell], planned: Sequence[Job], store: Store) -> None:
        self._cells = {cell.entry.id: cell for cell in cells}
        self._judges = {cell: [entry for entry, _ in cell.judging()] for cell in cells}
        self._tasks: dict[str, dict[str, Task]] = {}  # by the name of their file, and then by id
        self._planned = planned
        self._store = store

    def of(self, job: Job) -> list[Grading]:
        gradings = []
        for entry in self._judges[job.cell]:
            matchups = self._matchups(job, entry, entry.pairing) if entry.pairing else ()
            if not job.stored or self._is_due(self._store.verdict(job.stored, job.task, entry), matchups):
                gradings.append(Grading(job.cell, entry, job.task, matchups))
        return gradings

    def _is_due(self, verdict: Verdict | None, matchups: Sequence[Matchup]) -> bool:
        """Whether a stored trial needs a verdict, and will have met every opponent by the end of this run."""
        will_be_outdated = any(matchup.is_opponent_coming for matchup in matchups)
        if verdict and verdict.grade and not will_be_outdated:
            return False
        return all(each.is_opponent_coming or self._store.finished(each.opponent) for each in matchups)

    @cached_property
    def _to_make(self) -> set[str]:
        return {job.key for job in self._planned if not job.stored}

    def _matchups(self, job: Job, judge: JudgeEntry, pairing: Pairing) -> list[Matchup]:
        matchups = []
        for opponent_id in pairing.opponents(job.cell.entry.id, job.task, job.repeat):
            opponent = self._cells[opponent_id]
            opponent_key = opponent.entry.trial_key(self._task_in(opponent, job.task), job.repeat)
            key = pair_key(job.key, opponent_key, judge.key, job.task)
            is_coming = opponent_key in self._to_make
            has_a_new_trial = is_coming or not job.stored
            is_stored = not has_a_new_trial and self._store.judged_pair(key) is not None
            matchups.append(
                Matchup(
                    key=key,
                    opponent=opponent_key,
                    opponent_label=opponent.entry.label,
                    is_against_anchor=pairing.anchor is not None,
                    is_opponent_coming=is_coming,
                    is_stored=is_stored,
                    orders_to_pay=0 if is_stored else pairing.orders_per_opponent,
                )
            )
        return matchups

    def _task_in(self, cell: Cell, task: Task) -> Task:
        """The cell's own copy, whose budget or filters may have been read from an older file."""
        if cell.entry.tasks not in self._tasks:
            self._tasks[cell.entry.tasks] = {each.id: each for each in cell.tasks}
        return self._tasks[cell.entry.tasks].get(task.id, task)


@without_garbage_collection()
def pending(plan: Plan, store: Store) -> list[Job]:
    planned = _planned(plan, store)
    gradings = _Gradings(plan.cells, planned, store)
    for job in planned:
        job.gradings = gradings.of(job)
    jobs = [job for job in planned if job.gradings]
    if len({cell.entry.setup for cell in plan.cells}) < len(plan.cells):
        return _each_trial_once(jobs)
    return jobs


@without_garbage_collection()
def in_rounds(jobs: Iterable[Job], plan: Plan, store: Store) -> list[list[Job]]:
    """A round is one task and repeat across all cells, so that a sweep cut short is still paired.

    Tasks come in seeded order, and so do the cells within each round.
    """
    by_round: defaultdict[tuple[int, str], list[Job]] = defaultdict(list)
    for job in jobs:
        by_round[job.repeat, job.task.id].append(job)

    def place(round_jobs: list[Job]) -> tuple[bool, int, bytes]:
        # What has failed before goes last, or a few hopeless tasks could stop every resume at its start.
        was_tried = bool(store.trials) and all(job.key in store.trials for job in round_jobs)
        return was_tried, round_jobs[0].repeat, seeded_order(plan.settings.seed, round_jobs[0].task.id)

    rounds = sorted(by_round.values(), key=place)
    shuffle = Random(plan.settings.seed).shuffle
    for round_jobs in rounds:
        shuffle(round_jobs)
    return rounds


def services_needed(jobs: Sequence[Job]) -> list[Backend | Model]:
    """Each backend and model that the jobs would call, once."""
    solving = dict.fromkeys(job.cell for job in jobs if not job.stored)
    judging = dict.fromkeys((each.cell, each.entry.key) for job in jobs for each in job.gradings)
    needed = [service for cell in solving for service in services(cell, ())]
    needed += services(None, [cell.judges_by_key[key] for cell, key in judging])
    return list({id(service): service for service in needed}.values())  # equal configs share an instance


def _planned(plan: Plan, store: Store) -> list[Job]:
    """A job for each trial that is stored or can be made. One that is to be made again has none stored."""
    jobs = [
        Job(cell, task, repeat)
        for cell in plan.cells
        for repeat in range(cell.entry.repeats)
        for task in cell.tasks
    ]
    if store.trials:
        again = set(_to_make_again(jobs, plan, store))
        for job in jobs:
            job.stored = None if job.key in again else store.finished(job.key)
    return [job for job in jobs if job.stored or not job.cell.entry.judge_only]


def _each_trial_once(jobs: list[Job]) -> list[Job]:
    """Cells of one setup share a trial where their datasets overlap, and its job has all their verdicts."""
    by_key: dict[str, Job] = {}
    for job in jobs:
        first = by_key.setdefault(job.key, job)
        if first is not job:
            first.gradings = list(
                {job.key_of(each): each for each in (*first.gradings, *job.gradings)}.values()
            )
    return list(by_key.values())


def _to_make_again(jobs: list[Job], plan: Plan, store: Store) -> Iterator[str]:
    """The keys of the finished trials that are to be made again, with their good calls replayed."""
    calls = store.calls()
    troubled = defaultdict(list)  # calls, by their trial's key
    for call in calls[calls["fault"].notna() | calls["is_empty_search"]].itertuples():
        troubled[call.trial].append(call)
    of_setups = calls.dropna(subset="parts")
    parts = dict(zip(of_setups["id"].tolist(), of_setups["parts"], strict=True))
    for job in jobs:
        if job.cell.entry.judge_only or not (trial := store.finished(job.key)):
            continue
        again = {call.id for call in troubled.get(job.key, ()) if _is_made_again(call, job.cell, plan)}
        if (
            job.key in plan.stale
            or any(again.intersection(parts.get(call_id, [call_id])) for call_id in trial.calls if again)
            or _cannot_be_judged(trial, job.task, job.cell, store)
        ):
            yield job.key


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
