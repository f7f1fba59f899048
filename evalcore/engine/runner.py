"""One job, from its first call to its last verdict."""

import time
from collections import Counter
from typing import Any, NamedTuple

from evalcore.calls import policy
from evalcore.calls.request import Stopped
from evalcore.calls.service import StopFlag, WhileWaiting
from evalcore.calls.spending import CeilingReached
from evalcore.contracts.judge import Judge
from evalcore.contracts.solver import Solver
from evalcore.engine.dependencies import Dependencies
from evalcore.engine.episode import LiveEpisode
from evalcore.engine.judging import Diagnosis, Judgements, JudgeRun
from evalcore.engine.own_agent import AgentEpisode
from evalcore.engine.pairs import Contestants, NoOpponent, PairRunner, UnscoredOpponent
from evalcore.engine.plugins import plugin_error, run_plugin
from evalcore.engine.recorder import CallLog, Recorder
from evalcore.engine.searches import SharedSearches
from evalcore.errors import BudgetSpent, CallError, RequestTooLarge
from evalcore.plan.jobs import Job
from evalcore.records import Call, Grade, Solution, Status, Trial, Verdict
from evalcore.store.writer import WriteError
from evalcore.text import encodable, plural

_MOST_REASONS_TOLD = 3


class _Attempt(NamedTuple):
    trial: Trial | None
    calls: list[Call]
    has_replayed: bool = False


class TrialRunner:
    def __init__(
        self,
        dependencies: Dependencies,
        recorder: Recorder,
        searches: SharedSearches,
        contestants: Contestants,
        stop: StopFlag,
    ) -> None:
        self._dependencies = dependencies
        self._recorder = recorder
        self._searches = searches
        self._contestants = contestants
        self._judgements = Judgements(recorder.store)
        self._pairs = PairRunner(contestants, dependencies, recorder, self._judgements)
        self._stop = stop
        self._unscored: list[tuple[Job, str]] = []  # each with its reason
        self._too_large: set[str] = set()  # trial keys

    @property
    def too_large(self) -> int:
        return len(self._too_large)

    async def run(self, job: Job, while_waiting: WhileWaiting) -> bool:
        """Returns whether the job was done whole and afresh, so that it was paid for in full."""
        with self._dependencies.activity.jobs.counting():
            trial, calls, has_replayed = await self._trial_of(job, while_waiting)
            self._contestants.add(job.key, trial, calls)
            if trial is None or trial.status == Status.UNSCORED:
                self._contestants.release(job)
                return False
            verdicts = []
            for key in job.verdicts:
                if key not in job.matchups:
                    verdicts.append(await self._judge(job, key, trial, calls, while_waiting))
        # Not counted as activity, since a win rate waits for other jobs.
        for key in job.matchups:
            verdicts.append(await self._judge(job, key, trial, calls, while_waiting))
        self._contestants.release(job)
        return all(verdict and verdict.grade for verdict in verdicts) and not has_replayed

    async def _trial_of(self, job: Job, while_waiting: WhileWaiting) -> _Attempt:
        if self._dependencies.has_stopped(job):
            return _Attempt(None, [])
        if job.stored:
            calls = self._recorder.store.read_calls(job.stored.calls)
            if len(calls) == len(job.stored.calls):
                return _Attempt(job.stored, calls)
            self._unscored.append(
                (job, "damage to the stored text, which `resume` mends by running them again")
            )
            return _Attempt(None, [])

        log = CallLog(self._recorder, job.cell.entry, job.key)
        trial = await self._solve(job, log, while_waiting)
        if trial:
            self._recorder.write(trial)
            if trial.status == Status.UNSCORED:
                self._unscored.append((job, trial.error))
        return _Attempt(trial, log.calls, log.has_replayed)

    def problems(self) -> list[str]:
        """The commonest reasons for unscored trials that no stop has already explained."""
        reasons = Counter(reason for job, reason in self._unscored if not self._dependencies.has_stopped(job))
        commonest = reasons.most_common(_MOST_REASONS_TOLD)
        return [f"{plural(count, 'trial')} unscored, by {reason}" for reason, count in commonest]

    async def _solve(self, job: Job, log: CallLog, while_waiting: WhileWaiting) -> Trial | None:
        """None if the run was interrupted, or reached its ceiling, before the trial could end."""
        solver = job.cell.solver
        episode = self._episode(job, log, while_waiting)
        started_at = time.time()
        solution = Solution()
        try:
            result = await run_plugin(lambda: _attempt(solver, episode), episode.calls_in_flight)
            solution = result if isinstance(result, Solution) else Solution(answer=encodable(result))
            self._dependencies.health_of(solver).note_success()
        except BudgetSpent:
            pass
        except WriteError:
            raise
        except Exception as error:
            episode.unscored_reason = episode.unscored_reason or self._blame(solver, error)

        if episode.unscored_reason is None:
            status, error_text = policy.trial_status(log.calls, can_rephrase=solver.uses_tools)
        elif self._stop.reason or isinstance(episode.unscored_by, CeilingReached):
            return None
        else:
            status, error_text = Status.UNSCORED, episode.unscored_reason
        if isinstance(episode.unscored_by, RequestTooLarge):
            self._too_large.add(job.key)
        if isinstance(episode, AgentEpisode):  # the wait for a copy of the agent is not the task's time
            started_at = episode.asked_at or started_at
        if log.calls:  # a replayed call is from an earlier run
            started_at = min(started_at, log.calls[0].started_at)
        return Trial(
            id=self._recorder.new_id(),
            key=job.key,
            task_id=job.task.id,
            repeat=job.repeat,
            status=status,
            answer=solution.answer,
            output=solution.output,
            error=error_text,
            out_of_budget=episode.out_of_budget,
            started_at=started_at,
            ended_at=time.time(),
            calls=log.ids,
            conditions=tuple(key for role, key in job.cell.entry.conditions.items() if role != "judge"),
        )

    def _episode(self, job: Job, log: CallLog, while_waiting: WhileWaiting) -> LiveEpisode:
        arguments = (job, self._dependencies.caller, self._searches, log, while_waiting)
        agent = self._dependencies.agent_of(job.cell.solver)
        return AgentEpisode(agent, *arguments) if agent else LiveEpisode(*arguments)

    async def _judge(
        self, job: Job, verdict_key: str, trial: Trial, calls: list[Call], while_waiting: WhileWaiting
    ) -> Verdict | None:
        """None if an opponent or the judge's model was not to be had. A judge that fails gives no grade."""
        judge, task = job.verdicts[verdict_key]
        log = CallLog(self._recorder, job.cell.entry, job.key, verdict_key)
        started_at = time.time()
        fields: dict[str, Any]
        try:
            if not judge.applies(task):
                fields = {"grade": Grade(score=None, reason="The task has no gold for this judge.")}
            elif verdict_key in job.matchups:
                fields = await self._pairs.win_rate(job, verdict_key, trial, calls, while_waiting)
            else:
                run = JudgeRun(judge, self._dependencies.caller, log, while_waiting, self._judgements)
                fields = {"grade": await run.grade(task, trial, calls)}
                self._dependencies.health_of(judge).note_success()
            fields |= Diagnosis(job.cell, judge, task, trial, calls).fields(fields["grade"])
        except (NoOpponent, CeilingReached):
            return None
        except Stopped as stopped:
            self._note_failure(job, judge, stopped)
            return None
        except UnscoredOpponent as unscored:
            fields = {"grade": None, "error": str(unscored)}
        except WriteError:
            raise
        except Exception as error:
            fields = {"grade": None, "error": self._note_failure(job, judge, error)}
        fields.setdefault("calls", log.ids)
        times = {"started_at": started_at, "ended_at": time.time()}
        verdict = Verdict(id=self._recorder.new_id(), key=verdict_key, trial_id=trial.id, **times, **fields)
        self._recorder.write(verdict)
        return verdict

    def _note_failure(self, job: Job, judge: Judge, error: Exception) -> str:
        """Note that a judge left a job unscored, and give the reason to record."""
        reason = str(error) if isinstance(error, Stopped) else self._blame(judge, error)
        self._unscored.append((job, reason))
        if isinstance(error, RequestTooLarge):
            self._too_large.add(job.key)
        return reason

    def _blame(self, plugin: Solver | Judge, error: Exception) -> str:
        """Count a failure against a plugin, and give the reason to record."""
        failure = error if isinstance(error, CallError) else plugin_error(error)
        health = self._dependencies.health_of(plugin)
        health.note_failure(failure)
        return f"{health.stop.name}: {failure}"


async def _attempt(solver: Solver, episode: LiveEpisode) -> str | Solution:
    if isinstance(episode, AgentEpisode):
        return await episode.run_agent()
    return await solver.solve(episode)
