"""The rounds of a run of fixed size, and a worker's share of them."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import NamedTuple

from evalcore.resume.jobs import Job


class Share(NamedTuple):
    """A worker's part of a run."""

    task_ids: frozenset[str]
    another_gave_up: Callable[[], bool]


class Rounds:
    """All of them, in order."""

    def __init__(self, rounds: Iterable[list[Job]]) -> None:
        self._rounds = deque(rounds)

    def peek(self) -> list[Job] | None:
        """The next round, if it may start now."""
        return self._rounds[0] if self._rounds else None

    def pop(self) -> None:
        """Take the round that `peek` has just given."""
        self._rounds.popleft()

    def all_wanted(self) -> list[list[Job]]:
        """Those that may yet be started."""
        return list(self._rounds)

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
