"""One loop for the whole sweep: jobs start in order, within the ceiling, the concurrency and the pace."""

import asyncio
from collections import defaultdict, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from itertools import count

from evalcore.calls.caller import Caller
from evalcore.calls.service import RunContext, StopFlag
from evalcore.calls.spending import Spending
from evalcore.engine.ceiling import CostCeiling
from evalcore.engine.dependencies import Dependencies
from evalcore.engine.pacer import Pacer
from evalcore.engine.pairs import Contestants
from evalcore.engine.progress import RunResult
from evalcore.engine.recorder import Listener, Recorder
from evalcore.engine.rounds import Rounds
from evalcore.engine.runner import TrialRunner
from evalcore.engine.searches import SharedSearches
from evalcore.errors import Refusal
from evalcore.plan.estimate import Estimator
from evalcore.plan.jobs import Job
from evalcore.plan.planning import Plan
from evalcore.records import Call
from evalcore.store.reader import Store
from evalcore.store.rows import Row, Stored
from evalcore.store.writer import WriteError, Writer

_PAUSE_POLL_S = 0.05


@dataclass(frozen=True)
class WorkerLimits:
    """What one process may use."""

    concurrency: int
    allowance_usd: float | None
    rate_share: float = 1  # its part of each rate limit


@dataclass(frozen=True)
class Workload:
    """What one process is to do, and where it records it."""

    plan: Plan
    rounds: Rounds
    estimator: Estimator
    limits: WorkerLimits
    store: Store
    writer: Writer
    listener: Listener = lambda record: None


class Scheduler:
    """Made inside the event loop that runs it. Once `stop` is set, only the calls in flight finish."""

    def __init__(self, work: Workload, stop: StopFlag) -> None:
        plan = work.plan
        self._listener = work.listener
        self._stop = stop
        self._spending = Spending(work.limits.allowance_usd)
        self._ceiling = CostCeiling(self._spending, work.estimator)

        times_replies = plan.solve and not all(
            each.in_process for cell in plan.cells for each in cell.vendors
        )
        self._pacer = Pacer(plan.settings.max_lag_ms if times_replies else None)
        recorder = Recorder(work.store, work.writer, self._pacer, self._on_record, plan)
        context = RunContext(plan.settings, self._spending, stop, work.limits.rate_share, recorder.probe)
        self._caller = Caller(context)
        dependencies = Dependencies(self._caller, stop, plan.cells)
        dependencies.recall_good_queries(plan.cells, work.store)

        searches = SharedSearches(plan, work.store)
        self._contestants = Contestants(work.rounds.all_wanted(), work.store)
        self._runner = TrialRunner(dependencies, recorder, searches, self._contestants, stop)
        self._rounds = work.rounds
        self._queue = JobQueue(work.rounds, self._ceiling, dependencies)
        self._free_slots = asyncio.Semaphore(work.limits.concurrency)
        self._running = 0
        self._job_ended = asyncio.Event()

    async def run(self) -> RunResult:
        result = RunResult()
        lag_watcher = asyncio.create_task(self._pacer.watch())
        try:
            async with self._caller, asyncio.TaskGroup() as jobs:
                await self._start_jobs(jobs)
                self._contestants.close()
            # With nothing running and no order to stop, only the ceiling holds a round back.
            held_back = self._rounds.has_one_ready() and not self._stop.reason
            result.at_ceiling = held_back or self._spending.ceiling_reached
        except* WriteError as errors:
            result.problems.append(f"{errors.exceptions[0]} Make room there, or fix its permissions.")
        except* Refusal as errors:  # a stored call that a job needs is damaged
            result.problems.append(str(errors.exceptions[0]))
        finally:
            lag_watcher.cancel()
        result.problems += self._runner.problems()
        result.too_large = self._runner.too_large
        result.did_its_share = not self._rounds.left_others_waiting()
        return result

    async def _start_jobs(self, jobs: asyncio.TaskGroup) -> None:
        while not (self._stop.reason or self._spending.ceiling_reached):
            await self._free_slots.acquire()
            slot = ConcurrencySlot(self._free_slots)
            was_idle = not self._running
            await self._rounds.catch_up()
            job = self._queue.next_job()
            if job:
                self._ceiling.start(job)
                self._running += 1
                await self._pacer.admit()
                jobs.create_task(self._run_job(job, slot))
                continue
            slot.release()
            if was_idle and not self._rounds.waits_for_workers():
                return
            if self._running == self._contestants.waiting:  # so the trials that they wait for will not start
                self._contestants.stop_waiting()
            await self._wait_for_a_change()

    async def _run_job(self, job: Job, slot: "ConcurrencySlot") -> None:
        paid_in_full = False
        try:
            paid_in_full = await self._runner.run(job, slot.given_up)
        finally:
            self._ceiling.finish(job, paid_in_full=paid_in_full)
            self._pacer.finished()
            self._running -= 1
            slot.release()
            self._job_ended.set()

    async def _wait_for_a_change(self) -> None:
        """Until a job ends, or briefly, since a service that comes back ends no job."""
        self._job_ended.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(_PAUSE_POLL_S):
                await self._job_ended.wait()

    def _on_record(self, record: Call | Row | Stored) -> None:
        if isinstance(record, Call):
            self._ceiling.note_call(record)
        self._listener(record)


class JobQueue:
    """Which job starts next: rounds in order, with the jobs of a paused service held back until it is up."""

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


class ConcurrencySlot:
    """One trial's place among those in flight, which it gives up while it waits for a service.

    It is made with the semaphore already acquired.
    """

    def __init__(self, semaphore: asyncio.Semaphore) -> None:
        self._semaphore = semaphore
        self._is_held = True
        self._taking_back = asyncio.Lock()  # a trial's parallel calls may all stop waiting at once

    @asynccontextmanager
    async def given_up(self) -> AsyncIterator[None]:
        """Let another trial run for the length of the block."""
        self.release()
        yield
        async with self._taking_back:
            if not self._is_held:
                await self._semaphore.acquire()
                self._is_held = True

    def release(self) -> None:
        if self._is_held:
            self._is_held = False
            self._semaphore.release()
