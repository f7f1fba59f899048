"""Which job starts next: rounds in order, with the jobs of a paused service held back until it is up."""

from collections import defaultdict, deque
from itertools import count

from evalcore.engine.ceiling import CostCeiling
from evalcore.engine.rounds import Rounds
from evalcore.engine.trial.dependencies import Dependencies
from evalcore.resume.jobs import Job


class JobQueue:
    def __init__(self, rounds: Rounds, ceiling: CostCeiling, dependencies: Dependencies) -> None:
        self._rounds = rounds
        self._ceiling = ceiling
        self._dependencies = dependencies
        # A queue for each cell, so that a long backlog is passed over at a glance. Each job has its place.
        self._admitted: defaultdict[str, deque[tuple[int, Job]]] = defaultdict(deque)
        self._places = count()

    def next_job(self) -> Job | None:
        """The earliest job that can start now. A vendor that is back from an outage so catches up first."""
        while True:
            job = self._take_admitted_job()
            if job or not self._admit_next_round():
                return job

    def _take_admitted_job(self) -> Job | None:
        ready = []
        for jobs in self._admitted.values():
            while jobs and self._will_not_start(jobs[0][1]):
                _, job = jobs.popleft()
                self._ceiling.drop(job)
            if jobs and not self._dependencies.is_paused(jobs[0][1]):
                ready.append(jobs)
        if not ready:
            return None
        _, job = min(ready, key=lambda jobs: jobs[0][0]).popleft()
        return job

    def _will_not_start(self, job: Job) -> bool:
        return self._dependencies.has_stopped(job) or not self._rounds.is_wanted(job)

    def _admit_next_round(self) -> bool:
        next_round = self._rounds.peek()
        if next_round is None:
            return False
        jobs = [job for job in next_round if not self._dependencies.has_stopped(job)]
        if jobs and all(map(self._dependencies.is_paused, jobs)):
            return False
        if not self._ceiling.admit(jobs):
            return False
        self._rounds.pop()
        for job in jobs:
            self._admitted[job.cell.entry.id].append((next(self._places), job))
        return True
