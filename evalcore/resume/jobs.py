"""What is left to do: planned minus stored."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from evalcore.contracts.backend import Backend
from evalcore.contracts.judge import Judge
from evalcore.contracts.model import Model
from evalcore.errors import Fault
from evalcore.identity import verdict_key
from evalcore.plan.cells import Cell
from evalcore.plan.checks import services
from evalcore.plan.planning import Plan
from evalcore.plan.selection import shuffled
from evalcore.records import Task, Trial
from evalcore.store.reader import Records, Slot


@dataclass(slots=True)
class Job:
    """One trial to make, or a stored one, and the verdicts that it still lacks."""

    cell: Cell
    task: Task
    repeat: int
    key: str
    stored: Trial | None
    verdicts: dict[str, tuple[Judge, Task]] = field(default_factory=dict)  # by key


def pending(plan: Plan, records: Records) -> list[list[Job]]:
    """Rounds of jobs: one task and repeat across all cells, so that a sweep cut short is still paired.

    Tasks come in seeded order, and so do the cells within each round.
    """
    jobs: dict[str, Job] = {}
    for cell in plan.cells:
        for slot in records.slots(cell.entry, cell.tasks):
            finished = slot.finished and not (plan.solve and _deserves_more_time(cell, slot, records))
            if not (finished or plan.solve):
                continue
            for entry, judge in cell.judging():
                if not ((verdict := records.verdict(slot, entry)) and verdict.grade and finished):
                    stored = slot.trial if finished else None
                    # Cells of overlapping datasets share a trial, which is made once.
                    job = jobs.setdefault(slot.key, Job(cell, slot.task, slot.repeat, slot.key, stored))
                    job.verdicts[verdict_key(slot.key, entry.key, slot.task)] = judge, slot.task
    seed, rounds = plan.settings.seed, dict[tuple[int, str], list[Job]]()
    for job in sorted(jobs.values(), key=lambda job: shuffled(seed, job.key)):
        rounds.setdefault((job.repeat, job.task.id), []).append(job)

    def place(jobs: list[Job]) -> tuple[bool, int, bytes]:
        # What has failed before goes last, or a few hopeless tasks could stop every resume at its start.
        tried = all(job.key in records.trials for job in jobs)
        return tried, jobs[0].repeat, shuffled(seed, jobs[0].task.id)

    return sorted(rounds.values(), key=place)


def _deserves_more_time(cell: Cell, slot: Slot, records: Records) -> bool:
    """Whether a trial met a deadline that has been raised since. Its other calls are then replayed."""
    deadlines_s = {"fetch": cell.backend.fetch_timeout_s}
    calls = (records.calls[call] for call in (slot.trial.calls if slot.trial else ()))
    late = (call for call in calls if call.fault == Fault.TIMEOUT)
    return any(call.latency_ms < 900 * deadlines_s.get(call.kind, cell.backend.timeout_s) for call in late)


def services_needed(rounds: Iterable[list[Job]]) -> list[Backend | Model]:
    needed = {
        id(service): service
        for jobs in rounds
        for job in jobs
        for service in services(None if job.stored else job.cell, (j for j, _ in job.verdicts.values()))
    }
    return list(needed.values())
