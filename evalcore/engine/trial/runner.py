"""One job, from its first call to its last verdict."""

import time
from collections import Counter

from evalcore.calls.caller import Caller
from evalcore.calls.health import Health, Stopped
from evalcore.contracts.judge import Judge
from evalcore.contracts.options import Plugin
from evalcore.engine.trial.call_log import CallLog, Recorder
from evalcore.engine.trial.episode import LiveEpisode
from evalcore.engine.trial.judging import JudgeRun
from evalcore.errors import BudgetSpent, CallError, Fault, describe
from evalcore.plan.checks import services
from evalcore.records import Call, Solution, Status, Task, Trial
from evalcore.resume.jobs import Job
from evalcore.secrets import redact
from evalcore.store.writer import WriteError
from evalcore.text import encodable, plural

_BROKEN_AFTER = 8  # failures of a plugin in a row


class Runner:
    def __init__(self, caller: Caller, recorder: Recorder) -> None:
        self._caller, self._recorder = caller, recorder
        self._plugins: dict[str, Health] = {}
        self._unscored: list[tuple[Job, str]] = []

    def can_run(self, job: Job) -> bool:
        """False once anything that the job depends on has stopped."""
        judges = [judge for judge, _ in job.verdicts.values()]
        healths = [self._caller.health(each) for each in services(None if job.stored else job.cell, judges)]
        healths += map(self._health, (job.cell.solver, *judges))
        return not any(health.stopped for health in healths)

    async def run(self, job: Job) -> bool:
        """Returns whether the job was done whole and afresh, so that its cost is typical."""
        if job.stored:
            return await self._judge(job, job.stored, self._recorder.records.read_calls(job.stored.calls))
        tape = self._recorder.tape(job.key)
        trial = await self._solve(job, tape)
        if trial.status != Status.UNSCORED:
            self._recorder.write(trial)
            return await self._judge(job, trial, tape.calls) and not tape.replayed
        if not self._caller.halted:
            self._recorder.write(trial)
            self._unscored.append((job, trial.error))
        return False

    def problems(self) -> list[str]:
        """The commonest reasons for unscored trials that no stop has already explained."""
        reasons = Counter(reason for job, reason in self._unscored if self.can_run(job))
        return [f"{plural(count, 'trial')} unscored, by {reason}" for reason, count in reasons.most_common(3)]

    async def _solve(self, job: Job, tape: CallLog) -> Trial:
        solver, episode = job.cell.solver, LiveEpisode(job, self._caller, tape)
        solution, started_at = Solution(), time.time()
        try:
            result = await solver.solve(episode)
            solution = result if isinstance(result, Solution) else Solution(answer=encodable(result))
            self._health(solver).worked("plugin", started_at)
        except BudgetSpent:
            pass
        except WriteError:
            raise
        except Exception as error:
            episode.lost = episode.lost or self._blame(solver, error)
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

    async def _judge(self, job: Job, trial: Trial, calls: list[Call]) -> bool:
        graded = [await self._hear(job, trial, calls, key, *case) for key, case in job.verdicts.items()]
        return all(graded)

    async def _hear(
        self, job: Job, trial: Trial, calls: list[Call], key: str, judge: Judge, task: Task
    ) -> bool:
        hearing = JudgeRun(self._caller, self._recorder.tape(job.key, key), judge, task)
        id_ = self._recorder.new_id()
        try:
            verdict = await hearing.decide(job.cell, trial, calls, id_, key)
            self._health(judge).worked("plugin", verdict.started_at)
        except Stopped:
            return False
        except WriteError:
            raise
        except Exception as error:
            verdict = hearing.verdict(trial, id_, key, grade=None, error=self._blame(judge, error))
            self._unscored.append((job, verdict.error))
        self._recorder.write(verdict)
        return verdict.grade is not None

    def _health(self, plugin: Plugin) -> Health:
        name = f"the {'judge' if isinstance(plugin, Judge) else 'solver'} {plugin.name}"
        return self._plugins.get(name) or self._plugins.setdefault(name, Health(name))

    def _blame(self, plugin: Plugin, error: Exception) -> str:
        health = self._health(plugin)
        if not isinstance(error, CallError):
            error = CallError(Fault.PLUGIN, redact(encodable(describe(error))))
        if error.fault in (Fault.PLUGIN, Fault.UNREADABLE) and health.failed("plugin") >= _BROKEN_AFTER:
            health.stop(error)
        return f"{health.name}: {error}"


def _status(calls: list[Call], *, can_rephrase: bool) -> tuple[Status, str]:
    """A miss is the vendor's if its own fault left nothing to work with."""
    vendor_calls = [call for call in calls if call.kind in ("search", "fetch", "answer")]
    faults = (Fault.VENDOR, Fault.TIMEOUT, *([] if can_rephrase else [Fault.REJECTED]))
    failed = [call for call in vendor_calls if call.fault in faults]
    if failed and all(call.fault for call in vendor_calls):
        return Status.VENDOR_ERROR, failed[-1].error
    return Status.OK, ""
