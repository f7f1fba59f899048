"""One job, from its first call to its last verdict."""

import asyncio
import time
from collections import Counter
from dataclasses import dataclass

from evalcore.calls.caller import Caller
from evalcore.calls.health import Health, Stopped
from evalcore.contracts.judge import Judge
from evalcore.contracts.options import Plugin
from evalcore.engine.episode import LiveEpisode
from evalcore.engine.judging import Hearing
from evalcore.engine.tape import Recorder, Tape, request_digest
from evalcore.errors import BudgetSpent, CallError, Fault, describe
from evalcore.keys import redact
from evalcore.plan.checks import services
from evalcore.plan.work import Job
from evalcore.records import Call, Solution, Status, Task, Trial
from evalcore.store.writer import WriteError
from evalcore.text import encodable, plural


@dataclass
class _Held:
    """A trial that met a vendor's failure, until we know whether that was an outage."""

    job: Job
    trial: Trial
    calls: list[Call]
    vendor: Health
    failed_at: float


class Runner:
    def __init__(self, caller: Caller, recorder: Recorder) -> None:
        self._caller, self._recorder = caller, recorder
        self._held: list[_Held] = []
        self._plugins: dict[str, Health] = {}
        self._unscored: list[tuple[Job, str]] = []

    def can_run(self, job: Job) -> bool:
        """False once anything that the job depends on has stopped."""
        judges = [judge for judge, _ in job.verdicts.values()]
        healths = [self._caller.health(each) for each in services(None if job.stored else job.cell, judges)]
        return not any(
            health.stopped for health in (*healths, *map(self._health, (job.cell.solver, *judges)))
        )

    async def run(self, job: Job) -> bool:
        """Returns whether the job was done whole and afresh, so that its cost is typical."""
        if job.stored:
            return await self._judge(job, job.stored, self._recorder.records.read_calls(job.stored.calls))
        tape = self._recorder.tape(job.key)
        episode = LiveEpisode(job, self._caller, tape)
        trial = await self._solve(job, episode, tape)
        if trial.status == Status.UNSCORED and self._caller.halted:
            return False
        if trial.status == Status.UNSCORED or episode.vendor_failed_at is None:
            whole = await self._conclude(job, trial, tape.calls)
        else:
            vendor, whole = self._caller.health(job.cell.backend), False
            self._held.append(_Held(job, trial, tape.calls, vendor, episode.vendor_failed_at))
        await self._release()
        return whole and not tape.replayed

    async def settle(self) -> None:
        """At the end of a run, conclude the trials that are still held."""
        for held in {held.vendor: held for held in self._held}.values():
            if held.vendor.worked_at is None and not held.vendor.stopped:
                await self._probe(held.job)
        self._caller.settle()
        await self._release(everything=True)

    def problems(self) -> list[str]:
        """The commonest reasons for unscored trials that no stop has already explained."""
        reasons = Counter(reason for job, reason in self._unscored if self.can_run(job))
        return [f"{plural(count, 'trial')} unscored, by {reason}" for reason, count in reasons.most_common(3)]

    async def _solve(self, job: Job, episode: LiveEpisode, tape: Tape) -> Trial:
        solver, solution, started_at = job.cell.solver, Solution(), time.time()
        began_at = time.monotonic()
        try:
            result = await solver.solve(episode)
            solution = result if isinstance(result, Solution) else Solution(answer=encodable(result))
            self._health(solver).worked()
        except BudgetSpent:
            pass
        except WriteError:
            raise
        except Exception as error:
            episode.lost = episode.lost or self._blame(solver, error, job.task, began_at)
        status, error_text = _status(tape.calls, can_rephrase=solver.uses_tools)
        return Trial(
            id=self._recorder.new_id(),
            key=job.key,
            task_id=job.task.id,
            repeat=job.repeat,
            status=Status.UNSCORED if episode.lost else status,
            answer=solution.answer,
            output=solution.output,
            error=episode.lost or error_text,
            out_of_budget=episode.out_of_budget,
            started_at=min([started_at, *(call.started_at for call in tape.calls[:1])]),
            ended_at=time.time(),
            calls=tape.ids,
        )

    async def _conclude(self, job: Job, trial: Trial, calls: list[Call]) -> bool:
        self._recorder.write(trial)
        if trial.status != Status.UNSCORED:
            return await self._judge(job, trial, calls)
        self._unscored.append((job, trial.error))
        return False

    async def _judge(self, job: Job, trial: Trial, calls: list[Call]) -> bool:
        graded = [await self._hear(job, trial, calls, key, *case) for key, case in job.verdicts.items()]
        return all(graded)

    async def _hear(
        self, job: Job, trial: Trial, calls: list[Call], key: str, judge: Judge, task: Task
    ) -> bool:
        hearing = Hearing(self._caller, self._recorder.tape(job.key, key), judge, task)
        id_, began_at = self._recorder.new_id(), time.monotonic()
        try:
            verdict = await hearing.decide(job.cell, trial, calls, id_, key)
            self._health(judge).worked()
        except Stopped:
            return False
        except WriteError:
            raise
        except Exception as error:
            verdict = hearing.verdict(
                trial, id_, key, grade=None, error=self._blame(judge, error, task, began_at)
            )
            self._unscored.append((job, verdict.error))
        self._recorder.write(verdict)
        return verdict.grade is not None

    async def _release(self, *, everything: bool = False) -> None:
        """Conclude held trials: as they are if the vendor has worked since, unscored if it has stopped."""
        ready = [
            h for h in self._held if everything or h.vendor.stopped or h.vendor.worked_since(h.failed_at)
        ]
        if not ready:
            return
        self._held = [held for held in self._held if not any(held is other for other in ready)]
        for held in ready:
            if held.vendor.stopped and not held.vendor.worked_since(held.failed_at):
                held.trial = held.trial.model_copy(
                    update={"status": Status.UNSCORED, "error": held.vendor.stopped}
                )
        await asyncio.gather(*(self._conclude(held.job, held.trial, held.calls) for held in ready))

    async def _probe(self, job: Job) -> None:
        """A resume in which every call failed may be an outage, or just the tasks that this vendor fails.

        Repeating one request that worked before tells which.
        """
        records, cell = self._recorder.records, job.cell
        trials = (slot.trial for slot in records.slots(cell.entry, cell.tasks) if slot.trial)
        rows = (records.calls[call] for trial in trials for call in trial.calls)
        row = next((row for row in rows if row.kind in ("search", "answer") and not row.fault), None)
        for call in records.read_calls([row.id] if row else []):
            count = cell.backend.count(cell.budget.hits)
            outcome = await self._caller.vendor(cell.backend, call.kind, call.request["query"], count=count)
            self._recorder.tape("probe").record(call.kind, request_digest(), outcome, request=call.request)

    def _health(self, plugin: Plugin) -> Health:
        name = f"the {'judge' if isinstance(plugin, Judge) else 'solver'} {plugin.name}"
        return self._plugins.get(name) or self._plugins.setdefault(name, Health(name, 0))

    def _blame(self, plugin: Plugin, error: Exception, task: Task, began_at: float) -> str:
        if not isinstance(error, CallError):
            error = CallError(Fault.PLUGIN, redact(encodable(describe(error))))
        if error.fault in (Fault.PLUGIN, Fault.UNREADABLE):
            self._health(plugin).failed(error, task.id, began_at)
        return f"{self._health(plugin).name}: {error}"


def _status(calls: list[Call], *, can_rephrase: bool) -> tuple[Status, str]:
    """A miss is the vendor's if its own fault left nothing to work with."""
    vendor_calls = [call for call in calls if call.kind in ("search", "fetch", "answer")]
    faults = (Fault.VENDOR, Fault.TIMEOUT, *([] if can_rephrase else [Fault.REJECTED]))
    failed = [call for call in vendor_calls if call.fault in faults]
    if failed and all(call.fault for call in vendor_calls):
        return Status.VENDOR_ERROR, failed[-1].error
    return Status.OK, ""
