"""What is left to do: planned minus stored."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from evalcore.contracts.backend import Backend
from evalcore.contracts.judge import Judge
from evalcore.contracts.model import Model
from evalcore.identity import verdict_key
from evalcore.plan.cells import Cell
from evalcore.plan.checks import services
from evalcore.plan.planning import Plan
from evalcore.plan.selection import shuffled
from evalcore.records import Task, Trial
from evalcore.store.reader import Records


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
            if not (slot.finished or plan.solve):
                continue
            for entry, judge in cell.judging():
                if not ((verdict := records.verdict(slot, entry)) and verdict.grade and slot.finished):
                    stored = slot.trial if slot.finished else None
                    # Cells of overlapping datasets share a trial, which is made once.
                    job = jobs.setdefault(slot.key, Job(cell, slot.task, slot.repeat, slot.key, stored))
                    job.verdicts[verdict_key(slot.key, entry.key, slot.task)] = judge, slot.task
    seed, rounds = plan.settings.seed, dict[tuple[int, str], list[Job]]()
    for job in sorted(jobs.values(), key=lambda job: shuffled(seed, job.key)):
        rounds.setdefault((job.repeat, job.task.id), []).append(job)
    return [rounds[key] for key in sorted(rounds, key=lambda key: (key[0], shuffled(seed, key[1])))]


def services_needed(rounds: Iterable[list[Job]]) -> list[Backend | Model]:
    needed = {
        id(service): service
        for jobs in rounds
        for job in jobs
        for service in services(None if job.stored else job.cell, (j for j, _ in job.verdicts.values()))
    }
    return list(needed.values())
