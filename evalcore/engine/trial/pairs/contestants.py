"""Where a trial waits for its opponents."""

import asyncio
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from evalcore.calls.service import WhileWaiting
from evalcore.contracts.matching import final_answer
from evalcore.contracts.pair_judge import Side
from evalcore.records import Call, Trial
from evalcore.resume.jobs import Job
from evalcore.resume.matchups import Matchup
from evalcore.resume.race.outcomes import is_troubled
from evalcore.store.reader import Records


@dataclass(frozen=True)
class Contestant:
    trial: Trial
    side: Side
    is_troubled: bool

    @classmethod
    def of(cls, trial: Trial, calls: Sequence[Call]) -> "Contestant":
        hits = tuple(hit for call in calls for hit in call.seen)
        answer = final_answer(trial.answer)
        if trial.output and not answer.strip():
            answer = json.dumps(trial.output, ensure_ascii=False, default=str)
        return cls(trial, Side(answer, trial.output, hits), is_troubled(trial, calls))


class Contestants:
    """A trial that this run made is held until all its opponents have been scored."""

    def __init__(self, rounds: Iterable[list[Job]], records: Records) -> None:
        self._records = records
        self._still_needed = Counter[str]()  # by trial key
        for jobs in rounds:
            for job in jobs:
                self._still_needed.update(matchup.opponent for matchup in job.all_matchups())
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
            trial = self._records.trials.get(key)
            return Contestant.of(trial, self._records.read_calls(trial.calls)) if trial else None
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
