"""What is left to do: planned minus stored."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from evalcore.calls.policy import is_redone
from evalcore.contracts.backend import Backend
from evalcore.contracts.judge import Judge
from evalcore.contracts.model import Model
from evalcore.errors import Fault
from evalcore.identity import seeded_order, verdict_key
from evalcore.plan.cells import Cell
from evalcore.plan.checks import services
from evalcore.plan.planning import Plan
from evalcore.records import VENDOR_CALLS, Task, Trial
from evalcore.resume.matchups import Matchup, Matchups
from evalcore.store.reader import CallRow, Records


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


def pending(plan: Plan, records: Records) -> list[list[Job]]:
    """Rounds of jobs: one task and repeat across all cells, so that a sweep cut short is still paired.

    Tasks come in seeded order, and so do the cells within each round.
    """
    jobs: dict[str, Job] = {}
    matchups = Matchups(plan.cells, _paired_trials_to_make(plan, records), records)
    for cell in plan.cells:
        for job in _jobs_of(cell, plan, records, matchups):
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
        was_tried = all(job.key in records.trials for job in round_jobs)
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


def _jobs_of(cell: Cell, plan: Plan, records: Records, matchups: Matchups) -> Iterator[Job]:
    may_solve = plan.solve and not cell.entry.judge_only
    judging = list(cell.judging())
    for slot in records.slots(cell.entry, cell.tasks):
        stored = slot.trial if slot.finished else None
        if may_solve and stored and _is_run_again(stored, cell, plan, records):
            stored = None
        if stored is None and not may_solve:
            continue
        job = Job(cell, slot.task, slot.repeat, slot.key, stored)
        for entry, judge in judging:
            verdict = records.verdict_row(stored, slot.task, entry) if stored else None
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


def _paired_trials_to_make(plan: Plan, records: Records) -> set[str]:
    """The keys of those that other trials will wait for."""
    keys = set()
    for cell in plan.cells:
        is_paired = any(entry.pairing for entry, _ in cell.judging())
        if is_paired and plan.solve and not cell.entry.judge_only:
            for slot in records.slots(cell.entry, cell.tasks):
                if not (slot.trial and slot.finished) or _is_run_again(slot.trial, cell, plan, records):
                    keys.add(slot.key)
    return keys


def _is_run_again(trial: Trial, cell: Cell, plan: Plan, records: Records) -> bool:
    """Whether a finished trial is to be made again. Its good calls are then replayed."""
    for call_id in trial.calls:
        call = records.calls[call_id]
        if plan.redo and is_redone(call.kind, call.fault, call.found_hits):
            return True
        if _met_a_shorter_deadline(call, cell):
            return True
    return False


def _met_a_shorter_deadline(call: CallRow, cell: Cell) -> bool:
    if call.fault != Fault.TIMEOUT or call.kind not in VENDOR_CALLS:
        return False
    option = "fetch_timeout_s" if call.kind == "fetch" else "timeout_s"
    present_s: float = getattr(cell.backend, option)
    met_s = call.deadline_s or cell.entry.first_deadlines_s.get(option, present_s)
    return met_s < present_s
