"""One loop for the whole sweep: rounds are admitted in order, within the ceiling and the concurrency."""

import asyncio
from dataclasses import dataclass, field

from evalcore.calls.caller import Caller
from evalcore.engine.ceiling import CostCeiling
from evalcore.engine.pacer import Pacer
from evalcore.engine.trial.call_log import Listener, Recorder
from evalcore.engine.trial.runner import Runner
from evalcore.plan.planning import Plan
from evalcore.records import Call, Trial, Verdict
from evalcore.resume.cost import Estimator
from evalcore.resume.jobs import Job
from evalcore.store.reader import CallRow, Records
from evalcore.store.writer import WriteError, Writer


@dataclass(frozen=True)
class WorkerLimits:
    """What one process may use."""

    concurrency: int
    allowance_usd: float | None
    rate: float = 1  # its part of each rate limit


@dataclass
class RunResult:
    """How a run ended, beyond what the store shows."""

    interrupted: bool = False
    at_ceiling: bool = False
    problems: list[str] = field(default_factory=list)
    to_finish: list[str] = field(default_factory=list)  # overrides that a resume needs


class Scheduler:
    def __init__(
        self, plan: Plan, rounds: list[list[Job]], estimator: Estimator, share: WorkerLimits
    ) -> None:
        self._plan, self._rounds, self._concurrency = plan, rounds, share.concurrency
        self._caller = Caller(plan.settings, share.rate)
        self._wallet = CostCeiling(share.allowance_usd, estimator)
        self._in_flight = 0
        self._job_ended = asyncio.Event()
        self._ending = RunResult()

    def interrupt(self) -> None:
        """Let the calls in flight finish, since they are paid for, and start no more."""
        self._ending.interrupted = True
        self._caller.halted = "interrupted"

    async def run(self, records: Records, writer: Writer, listener: Listener) -> RunResult:
        def written(record: Call | CallRow | Trial | Verdict) -> None:
            if isinstance(record, Call):
                self._wallet.pay(record.trial, record.cost_usd or 0)
            listener(record)

        waits = self._plan.solve and not all(cell.backend.in_process for cell in self._plan.cells)
        pacer = Pacer(self._plan.settings.max_lag_ms if waits else None)
        keys = {job.key for jobs in self._rounds for job in jobs}
        recorder = Recorder(records, writer, pacer, keys, written)
        self._caller.record_probe = recorder.probe
        runner = Runner(self._caller, recorder)
        watching = asyncio.create_task(pacer.watch())
        try:
            async with self._caller, asyncio.TaskGroup() as group:
                await self._admit(group, runner, pacer)
        except* WriteError as errors:
            self._ending.problems.append(f"{errors.exceptions[0]} Make room there, or fix its permissions.")
        finally:
            watching.cancel()
        self._ending.problems += runner.problems()
        return self._ending

    async def _admit(self, group: asyncio.TaskGroup, runner: Runner, pacer: Pacer) -> None:
        for planned in self._rounds:
            await self._room()
            jobs = [job for job in planned if runner.can_run(job)]
            while not self._wallet.admit(jobs):
                if not self._in_flight:
                    self._ending.at_ceiling = True
                    return
                await self._next_ending()
            for job in jobs:
                await self._room()
                await pacer.admit()
                if self._caller.halted:
                    return
                self._in_flight += 1
                group.create_task(self._work(job, runner, pacer))

    async def _work(self, job: Job, runner: Runner, pacer: Pacer) -> None:
        typical = runner.can_run(job) and await runner.run(job)
        self._wallet.release(job, typical=typical)
        pacer.finished()
        self._in_flight -= 1
        self._job_ended.set()

    async def _room(self) -> None:
        while self._in_flight >= self._concurrency:
            await self._next_ending()

    async def _next_ending(self) -> None:
        self._job_ended.clear()
        await self._job_ended.wait()
