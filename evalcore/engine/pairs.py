"""Judging trials in pairs, once both have ended. A pair is judged once, by whichever job asks first."""

import asyncio
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

from evalcore.calls.service import WhileWaiting
from evalcore.contracts.judge import PairJudge, Side, shows_dates
from evalcore.contracts.matching import final_answer
from evalcore.engine.dependencies import Dependencies
from evalcore.engine.judging import Judgements, JudgeRun
from evalcore.engine.recorder import CallLog, Recorder
from evalcore.plan.jobs import Job, Matchup
from evalcore.records import Call, Grade, JudgedPair, JudgedSide, Status, Task, Trial
from evalcore.store.manifest import TIE, CellEntry
from evalcore.store.reader import Store
from evalcore.text import encodable

POINTS = {"first": 1.0, "second": 0.0, "tie": TIE}
"""For the trial that is shown first, by the winner."""

_OUTCOMES = {1.0: "won", 0.0: "lost", TIE: "tied"}


@dataclass(frozen=True)
class Contestant:
    trial: Trial
    side: Side

    @classmethod
    def of(cls, trial: Trial, calls: Sequence[Call]) -> "Contestant":
        hits = tuple(hit for call in calls for hit in call.seen)
        answer = final_answer(trial.answer)
        if trial.output and not answer.strip():
            answer = json.dumps(trial.output, ensure_ascii=False, default=str)
        return cls(trial, Side(answer, trial.output, hits, shows_dates(calls)))


class Contestants:
    """Where a trial waits for its opponents.

    One that this run made is held until all its opponents have been scored.
    """

    def __init__(self, jobs: Iterable[Job], store: Store) -> None:
        self._store = store
        self._still_needed = Counter(each.opponent for job in jobs for each in job.all_matchups())
        self._ended: dict[str, Contestant | None] = {}  # by trial key; None if the job left no trial
        self._waiters: defaultdict[str, list[asyncio.Future[None]]] = defaultdict(list)
        self._is_closed = False

    @property
    def waiting(self) -> int:
        """How many jobs can do nothing until another has its trial."""
        return sum(map(len, self._waiters.values()))

    def add(self, key: str, trial: Trial | None, calls: Sequence[Call]) -> None:
        if self._still_needed[key]:
            self._ended[key] = Contestant.of(trial, calls) if trial else None
        self._wake(key)

    async def opponent(self, matchup: Matchup, while_waiting: WhileWaiting) -> Contestant | None:
        """None if it has no trial, and will get none in this run."""
        key = matchup.opponent
        if not matchup.is_opponent_coming:
            trial = self._store.trials.get(key)
            calls = self._store.read_calls(trial.calls) if trial else []
            return Contestant.of(trial, calls) if trial and len(calls) == len(trial.calls) else None
        if key not in self._ended and not self._is_closed:
            arrival = asyncio.get_running_loop().create_future()
            self._waiters[key].append(arrival)
            async with while_waiting():
                await arrival
        return self._ended.get(key)

    def release(self, job: Job) -> None:
        for matchup in job.all_matchups():
            self._still_needed[matchup.opponent] -= 1
            if not self._still_needed[matchup.opponent]:
                self._ended.pop(matchup.opponent, None)

    def stop_waiting(self) -> None:
        """For when the trials that are awaited will not start."""
        for key in list(self._waiters):
            self._wake(key)

    def close(self) -> None:
        """For when no further job will start."""
        self._is_closed = True
        self.stop_waiting()

    def _wake(self, key: str) -> None:
        for arrival in self._waiters.pop(key, ()):
            if not arrival.done():
                arrival.set_result(None)


class Meeting(NamedTuple):
    matchup: Matchup
    opponent: Contestant
    preference: JudgedPair


def compared_text(side: Side, *, of_hits: bool) -> str:
    """What a judge goes by, to tell whether two sides are the same, and which is the longer."""
    if of_hits:
        dates = [str(hit.published) for hit in side.hits if hit.published and side.shows_dates]
        return "\n".join([*(f"{hit.url}\n{hit.title}\n{hit.text}" for hit in side.hits), *dates])
    return side.answer.strip()


def without_judge(first: Contestant, second: Contestant, *, of_hits: bool) -> tuple[float, str] | None:
    """The points of `first` and the reason, where the pair needs no judge."""
    first_failed = first.trial.status == Status.VENDOR_ERROR
    second_failed = second.trial.status == Status.VENDOR_ERROR
    if first_failed and second_failed:
        return POINTS["tie"], "Both vendors failed."
    if first_failed or second_failed:
        return POINTS["second" if first_failed else "first"], "A vendor that fails loses."

    first_text = compared_text(first.side, of_hits=of_hits)
    second_text = compared_text(second.side, of_hits=of_hits)
    if first_text == second_text and first.side.output == second.side.output:
        return POINTS["tie"], "The hits are identical." if of_hits else "The answers are identical."
    if bool(first_text) != bool(second_text):
        reason = "A search with no hits loses." if of_hits else "An empty answer loses."
        return POINTS["first" if first_text else "second"], reason
    return None


def grade_of(key: str, meetings: Sequence[Meeting]) -> Grade:
    """Of the trial with this key. Only a race's anchor meets nobody."""
    if not meetings:
        return Grade(score=POINTS["tie"], reason="This is the anchor, which ties with itself.")
    score = fmean(meeting.preference.points(key) for meeting in meetings)
    return Grade(score=score, reason="\n".join(_account(key, meeting) for meeting in meetings))


def _account(key: str, meeting: Meeting) -> str:
    own = meeting.preference.sides[key]
    other = meeting.preference.sides[meeting.matchup.opponent]
    against = f"Against {meeting.matchup.opponent_label}"
    if not meeting.preference.is_judged:
        return f"{against}, it {_OUTCOMES[own.points]}. {own.reason}"
    shown_first = f"{against}, shown first, it {_OUTCOMES[own.points]}. {own.reason}"
    shown_second = f"{against}, shown second, it {_OUTCOMES[1 - other.points]}. {other.reason}"
    return f"{shown_first.strip()}\n{shown_second.strip()}"


@dataclass(frozen=True)
class Comparison:
    """One judge's work on one task."""

    judge: PairJudge
    task: Task
    of_hits: bool
    dependencies: Dependencies
    recorder: Recorder
    judgements: Judgements
    cell: CellEntry
    while_waiting: WhileWaiting

    async def make(self, matchup: Matchup, own: Contestant, opponent: Contestant) -> JudgedPair:
        """It is stored only with both orders. The call of a lone one is replayed on the next try."""
        decided = without_judge(own, opponent, of_hits=self.of_hits)
        if decided:
            points, reason = decided
            own_side = self._side(own, points, reason)
            opponents_side = self._side(opponent, 1 - points, reason)
        else:
            own_side = await self._ask(matchup, own, opponent, payer=own)
            payer = own if matchup.is_against_anchor else opponent
            opponents_side = await self._ask(matchup, opponent, own, payer=payer)
            self.dependencies.health_of(self.judge).note_success()
        sides = {own.trial.key: own_side, opponent.trial.key: opponents_side}
        preference = JudgedPair(key=matchup.key, sides=sides, is_judged=not decided)
        self.recorder.write(preference)
        return preference

    async def _ask(
        self, matchup: Matchup, first: Contestant, second: Contestant, payer: Contestant
    ) -> JudgedSide:
        log = CallLog(self.recorder, self.cell, payer.trial.key, matchup.key)
        run = JudgeRun(self.judge, self.dependencies.caller, log, self.while_waiting, self.judgements)
        preference = await run.prefer(self.task, first.side, second.side, of_hits=self.of_hits)
        return self._side(first, POINTS[preference.winner], encodable(preference.reason), log.ids)

    def _side(self, first: Contestant, points: float, reason: str, calls: tuple[str, ...] = ()) -> JudgedSide:
        length = len(compared_text(first.side, of_hits=self.of_hits))
        return JudgedSide(trial_id=first.trial.id, length=length, points=points, reason=reason, calls=calls)


class NoOpponent(Exception):
    """Its trial was not made, so the win rate is left for a later run."""


class UnscoredOpponent(Exception):
    """A mean over the other opponents would be a win rate against another field."""


class PairRunner:
    def __init__(
        self,
        contestants: Contestants,
        dependencies: Dependencies,
        recorder: Recorder,
        judgements: Judgements,
    ) -> None:
        self._contestants = contestants
        self._dependencies = dependencies
        self._recorder = recorder
        self._judgements = judgements
        self._judged: dict[str, asyncio.Future[JudgedPair | Exception]] = {}  # by the pair's key

    async def win_rate(
        self, job: Job, verdict_key: str, trial: Trial, calls: Sequence[Call], while_waiting: WhileWaiting
    ) -> dict[str, Any]:
        """The fields of the trial's verdict."""
        judge, task = job.verdicts[verdict_key]
        assert isinstance(judge, PairJudge)
        own = Contestant.of(trial, calls)
        opponents = []
        for matchup in job.matchups[verdict_key]:
            opponent = await self._contestants.opponent(matchup, while_waiting)
            if opponent is None:
                raise NoOpponent
            if opponent.trial.status == Status.UNSCORED:
                raise UnscoredOpponent(f"The trial of its opponent {matchup.opponent_label} is unscored.")
            opponents.append((matchup, opponent))

        of_hits = not job.cell.solver.gives_answer
        comparison = Comparison(
            judge,
            task,
            of_hits,
            self._dependencies,
            self._recorder,
            self._judgements,
            job.cell.entry,
            while_waiting,
        )
        meetings = []
        for matchup, opponent in opponents:
            preference = await self._preference(comparison, matchup, own, opponent)
            meetings.append(Meeting(matchup, opponent, preference))
        return _graded(job.key, meetings)

    async def _preference(
        self, comparison: Comparison, matchup: Matchup, own: Contestant, opponent: Contestant
    ) -> JudgedPair:
        stored = self._recorder.store.judged_pair(matchup.key)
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
        "grade": grade_of(key, meetings),
        "opponents": {meeting.matchup.opponent: meeting.opponent.trial.id for meeting in meetings},
        "calls": tuple(calls),
    }
