"""From a job's trial to its win rate. Each pair is judged once, by whichever of its two jobs asks first."""

import asyncio
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from evalcore.calls.request import Stopped
from evalcore.calls.service import WhileWaiting
from evalcore.calls.spending import CeilingReached
from evalcore.contracts.pair_judge import PairJudge
from evalcore.engine.trial.dependencies import Dependencies
from evalcore.engine.trial.diagnosis import Diagnosis
from evalcore.engine.trial.pairs import rules
from evalcore.engine.trial.pairs.comparison import Comparison
from evalcore.engine.trial.pairs.contestants import Contestant, Contestants
from evalcore.engine.trial.pairs.rules import Meeting
from evalcore.engine.trial.recorder import Recorder
from evalcore.errors import Refusal
from evalcore.records import Call, Grade, Status, Trial, Verdict
from evalcore.resume.jobs import Job
from evalcore.resume.matchups import Matchup
from evalcore.store.schema import PreferenceRow
from evalcore.store.writer import WriteError

NoteFailure: TypeAlias = Callable[[Job, PairJudge, Exception], str]
"""Notes that a judge left a job unscored, and gives the reason to record."""


class _NoOpponent(Exception):
    """Its trial was not made, so the win rate is left for a later run."""


class _UnscoredOpponent(Exception):
    """A mean over the other opponents would be a win rate against another field."""


class PairRunner:
    def __init__(
        self, contestants: Contestants, dependencies: Dependencies, recorder: Recorder, note: NoteFailure
    ) -> None:
        self._contestants = contestants
        self._dependencies = dependencies
        self._recorder = recorder
        self._note_failure = note
        self._judged: dict[str, asyncio.Future[PreferenceRow | Exception]] = {}  # by the pair's key

    async def verdict(
        self, job: Job, verdict_key: str, trial: Trial, calls: Sequence[Call], while_waiting: WhileWaiting
    ) -> Verdict | None:
        """None if an opponent has no trial, or the judge's model could not be called."""
        judge, task = job.verdicts[verdict_key]
        assert isinstance(judge, PairJudge)
        started_at = time.time()
        fields: dict[str, Any]
        try:
            if judge.applies(task):
                own = Contestant.of(trial, calls)
                meetings = await self._meet_all(job, verdict_key, judge, own, while_waiting)
                fields = _graded(job.key, meetings)
            else:
                fields = {"grade": Grade(score=None, reason="The task has no gold for this judge.")}
            diagnosis = Diagnosis(job.cell, judge, task, trial, calls)
            fields |= {"cause": diagnosis.cause(fields["grade"]), "flags": diagnosis.flags()}
        except (_NoOpponent, CeilingReached):
            return None
        except Stopped as stopped:
            self._note_failure(job, judge, stopped)
            return None
        except _UnscoredOpponent as unscored:
            fields = {"grade": None, "error": str(unscored)}
        except (WriteError, Refusal):
            raise
        except Exception as error:
            fields = {"grade": None, "error": self._note_failure(job, judge, error)}
        return Verdict(
            id=self._recorder.new_id(),
            key=verdict_key,
            trial_id=trial.id,
            started_at=started_at,
            ended_at=time.time(),
            **fields,
        )

    async def _meet_all(
        self, job: Job, verdict_key: str, judge: PairJudge, own: Contestant, while_waiting: WhileWaiting
    ) -> list[Meeting]:
        _, task = job.verdicts[verdict_key]
        opponents = []
        for matchup in job.matchups[verdict_key]:
            opponent = await self._contestants.opponent(matchup, while_waiting)
            if opponent is None:
                raise _NoOpponent
            if opponent.trial.status == Status.UNSCORED:
                raise _UnscoredOpponent(f"The trial of its opponent {matchup.opponent_label} is unscored.")
            opponents.append((matchup, opponent))

        of_hits = not job.cell.solver.gives_answer
        comparison = Comparison(judge, task, of_hits, self._dependencies, self._recorder, while_waiting)
        meetings = []
        for matchup, opponent in opponents:
            preference = await self._preference(comparison, matchup, own, opponent)
            meetings.append(Meeting(matchup, opponent, preference))
        return meetings

    async def _preference(
        self, comparison: Comparison, matchup: Matchup, own: Contestant, opponent: Contestant
    ) -> PreferenceRow:
        stored = self._recorder.records.preference(matchup.key)
        if stored and matchup.is_stored:
            return stored
        if matchup.key not in self._judged:
            self._judged[matchup.key] = asyncio.get_running_loop().create_future()
            try:
                self._judged[matchup.key].set_result(await comparison.make(matchup, own, opponent))
            except Exception as error:  # it is the failure of the opponent's job too
                self._judged[matchup.key].set_result(error)
        result = await asyncio.shield(self._judged[matchup.key])
        if isinstance(result, Exception):
            raise result
        return result


def _graded(key: str, meetings: Sequence[Meeting]) -> dict[str, Any]:
    """The fields of a verdict. Each call is listed by just one of its pair's two verdicts."""
    calls: list[str] = []
    for matchup, _, preference in meetings:
        calls += preference.sides[key].calls
        if matchup.is_against_anchor:
            calls += preference.sides[matchup.opponent].calls
    return {
        "grade": rules.grade_of(key, meetings),
        "opponents": {meeting.matchup.opponent: meeting.opponent.trial.id for meeting in meetings},
        "doubtful_points": rules.doubtful_points(key, meetings),
        "calls": tuple(calls),
    }
