"""The rounds that a process is to start. A race decides as it goes which of them are still wanted."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Container, Iterable
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from evalcore.plan.jobs import Job
from evalcore.plan.planning import Plan
from evalcore.plan.rivals import races_of
from evalcore.results.race import Replay
from evalcore.store.reader import Store
from evalcore.text import duration

_LEAST_TASKS_AHEAD = 2
_SHARE_AHEAD = 0.1  # of the tasks up to the next look
_PATIENCE_S = 600  # with a silent worker, on top of the time that it may spend on an outage

log = logging.getLogger("evalcore")


class Share(NamedTuple):
    """A worker's part of a run."""

    task_ids: frozenset[str]
    another_gave_up: Callable[[], bool]


class Rounds:
    """All of them, in order."""

    def __init__(self, rounds: Iterable[list[Job]]) -> None:
        self._rounds = deque(rounds)

    async def catch_up(self) -> None:
        """Take in what has been stored, before any of the other questions."""

    def peek(self) -> list[Job] | None:
        """The next round, if it may start now."""
        return self._rounds[0] if self._rounds else None

    def pop(self) -> None:
        """Take the round that `peek` has just given."""
        self._rounds.popleft()

    def all_wanted(self) -> list[Job]:
        """Those that may yet be started."""
        return list(chain.from_iterable(self._rounds))

    def is_wanted(self, job: Job) -> bool:
        return True

    def has_one_ready(self) -> bool:
        return bool(self._rounds)

    def waits_for_workers(self) -> bool:
        """Whether a round will be ready once other workers have caught up."""
        return False

    def left_others_waiting(self) -> bool:
        """Whether other workers need a trial that this process has not made."""
        return False


def rounds_in(share: Share | None, rounds: list[list[Job]]) -> list[list[Job]]:
    if share is None:
        return rounds
    return [jobs for jobs in rounds if jobs[0].task.id in share.task_ids]


class _Lane:
    """The rounds of one race, or those that are in none. One lane's wait does not hold up another."""

    def __init__(self, rounds: list[list[Job]], keys: Container[str]) -> None:
        own_parts = ([job for job in jobs if job.key in keys] for jobs in rounds)
        self.rounds = deque(jobs for jobs in own_parts if jobs)

    def peek(self, is_started: Callable[[Job], bool]) -> list[Job] | None:
        while self.rounds:
            jobs = [job for job in self.rounds[0] if self._is_needed(job) and not is_started(job)]
            if jobs:
                return jobs if self._may_start(jobs[0]) else None
            self.rounds.popleft()
        return None

    def _is_needed(self, job: Job) -> bool:
        return True

    def _may_start(self, job: Job) -> bool:
        return True


class _RaceLane(_Lane):
    def __init__(self, rounds: list[list[Job]], replay: Replay, store: Store) -> None:
        super().__init__(rounds, replay.places)
        self._replay = replay
        self.rounds = deque(sorted(self.rounds, key=lambda jobs: self._place(jobs[0])))
        stored = (slot.place for key, slot in replay.places.items() if key in store.trials)
        self._furthest_stored = max(stored, default=-1)

    def _is_needed(self, job: Job) -> bool:
        return self._replay.needs(job.key)

    def _may_start(self, job: Job) -> bool:
        next_look = self._replay.race.next_look
        ahead = max(_LEAST_TASKS_AHEAD, int(_SHARE_AHEAD * next_look))
        if next_look <= self._furthest_stored + 1:
            # It is going over old ground. Running ahead would revive vendors that it is about to drop again.
            ahead = 0
        return self._place(job) < next_look + ahead

    def _place(self, job: Job) -> int:
        return self._replay.places[job.key].place


class RaceRounds(Rounds):
    """None starts far past the next look, since it might be paid for and never count.

    So a slow or paused vendor holds the others back. All that is known of the race is read from the folder,
    which is the same for one process as for many workers.
    """

    def __init__(
        self, plan: Plan, rounds: list[list[Job]], folder: Path, run: int, share: Share | None
    ) -> None:
        store = Store(folder)  # its own, since it is refreshed while trials read the other
        self._races = races_of(plan, store, chain.from_iterable(rounds), run)
        self._share = share
        own_rounds = rounds_in(share, rounds)
        self._own_keys = {job.key for jobs in own_rounds for job in jobs}
        self._lanes = deque([_Lane(own_rounds, self._races.unraced_keys)])
        self._lanes.extend(_RaceLane(own_rounds, replay, store) for replay in self._races.replays)
        self._ready: list[Job] | None = None
        self._started: set[str] = set()  # cells of overlapping datasets share trials, and so lanes do
        self._patience_s = plan.settings.max_outage_s + _PATIENCE_S
        self._last_record_at = time.monotonic()

    async def catch_up(self) -> None:
        """In a thread, since a look would stall the replies that are being timed."""
        if await asyncio.to_thread(self._races.refresh):
            self._last_record_at = time.monotonic()

    def peek(self) -> list[Job] | None:
        for _ in range(len(self._lanes)):
            self._ready = self._lanes[0].peek(lambda job: job.key in self._started)
            if self._ready:
                break
            self._lanes.rotate(-1)
        return self._ready

    def pop(self) -> None:
        self._started.update(job.key for job in self._ready or ())
        self._ready = None
        self._lanes.rotate(-1)

    def all_wanted(self) -> list[Job]:
        return [job for lane in self._lanes for jobs in lane.rounds for job in jobs if self.is_wanted(job)]

    def is_wanted(self, job: Job) -> bool:
        return self._races.need(job.key)

    def has_one_ready(self) -> bool:
        return self._ready is not None

    def waits_for_workers(self) -> bool:
        is_held_back = self._ready is None and any(lane.rounds for lane in self._lanes)
        if self._share is None or not is_held_back or self._share.another_gave_up():
            return False
        awaited = [key for replay in self._races.replays for key in replay.waits_for]
        if any(key in self._own_keys or key not in self._races.pending.keys for key in awaited):
            return False
        if time.monotonic() - self._last_record_at > self._patience_s:
            log.warning(
                "The race waited %s for a worker that wrote nothing. Its workers must all run at once, "
                "so resume with fewer.",
                duration(self._patience_s),
            )
            return False
        return True

    def left_others_waiting(self) -> bool:
        if self._share is None:
            return False
        self._races.refresh()
        for replay in self._races.replays:
            if any(replay.needs(key) and not replay.has_ended(key) for key in self._own_keys):
                return True
        return False


def rounds_to_start(
    plan: Plan, rounds: list[list[Job]], folder: Path, run: int, share: Share | None = None
) -> Rounds:
    """`rounds` are those of the whole run, and the plan is saved in the folder."""
    if plan.is_race:
        return RaceRounds(plan, rounds, folder, run, share)
    return Rounds(rounds_in(share, rounds))
