"""One loop for the whole sweep: jobs start in order, within the ceiling, the concurrency and the pace."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field

from evalcore.calls.caller import Caller
from evalcore.calls.service import RunContext, StopFlag
from evalcore.calls.spending import Spending
from evalcore.engine.ceiling import CostCeiling
from evalcore.engine.job_queue import JobQueue
from evalcore.engine.pacer import Pacer
from evalcore.engine.rounds import Rounds
from evalcore.engine.slots import ConcurrencySlot
from evalcore.engine.trial.dependencies import Dependencies
from evalcore.engine.trial.pairs.contestants import Contestants
from evalcore.engine.trial.recorder import Listener, Recorder
from evalcore.engine.trial.runner import TrialRunner
from evalcore.engine.trial.shared_searches import SharedSearches
from evalcore.errors import Refusal
from evalcore.plan.planning import Plan
from evalcore.records import Call, Trial, Verdict
from evalcore.resume.cost import Estimator
from evalcore.resume.jobs import Job
from evalcore.store.reader import CallRow, Records
from evalcore.store.writer import WriteError, Writer

_PAUSE_POLL_S = 0.05


@dataclass(frozen=True)
class WorkerLimits:
    """What one process may use."""

    concurrency: int
    allowance_usd: float | None
    rate_share: float = 1  # its part of each rate limit


@dataclass
class RunResult:
    """How a run ended, beyond what the folder shows."""

    interrupted: bool = False
    at_ceiling: bool = False
    problems: list[str] = field(default_factory=list)
    too_large: int = 0  # trials left unscored by a request that the model cannot take
    nothing_to_do: bool = False
    did_its_share: bool = False  # of a worker: no other is left waiting for it
    to_finish: list[str] = field(default_factory=list)  # overrides that a resume needs


@dataclass(frozen=True)
class Workload:
    """What one process is to do, and where it records it."""

    plan: Plan
    rounds: Rounds
    estimator: Estimator
    limits: WorkerLimits
    records: Records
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

        times_replies = plan.solve and not all(cell.backend.in_process for cell in plan.cells)
        self._pacer = Pacer(plan.settings.max_lag_ms if times_replies else None)
        recorder = Recorder(work.records, work.writer, self._pacer, self._on_record)
        context = RunContext(plan.settings, self._spending, stop, work.limits.rate_share, recorder.probe)
        self._caller = Caller(context)
        dependencies = Dependencies(self._caller, stop, plan.cells)
        dependencies.recall_good_queries(plan.cells, work.records)

        searches = SharedSearches(plan, work.records)
        self._contestants = Contestants(work.rounds.all_wanted(), work.records)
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
            job = self._queue.next_job()
            if job:
                self._ceiling.start(job)
                self._running += 1
                await self._pacer.admit()
                jobs.create_task(self._run_job(job, slot))
                continue
            slot.release()
            if not self._running and not self._rounds.waits_for_workers():
                return
            if self._running == self._contestants.waiting:  # so the trials that they wait for will not start
                self._contestants.stop_waiting()
            await self._wait_for_a_change()

    async def _run_job(self, job: Job, slot: ConcurrencySlot) -> None:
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

    def _on_record(self, record: Call | CallRow | Trial | Verdict) -> None:
        if isinstance(record, Call):
            self._ceiling.note_call(record)
        self._listener(record)
