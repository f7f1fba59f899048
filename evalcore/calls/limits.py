"""How fast a service is called: an account's request rate, and the requests in flight to a busy model."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from time import monotonic

from evalcore.calls import policy

LONGEST_PAUSE_S = 120
MOST_PAUSES = 7  # in a row; doubling from half a second, they outlast a limit that resets each minute

_SLOW_DOWN = 1.5  # the gap between requests grows by this after a refusal,
_SPEED_UP = 0.93  # and shrinks by this after each request that is accepted
_NEGLIGIBLE_GAP_S = 0.002


class Limiter:
    """One account's stated rate, and a lower one learnt from being refused."""

    def __init__(self, backoff_s: float) -> None:
        self._backoff_s = backoff_s
        self._queue = asyncio.Lock()
        self._next_request_at = 0.0
        self._gap_s = 0.0  # between the latest requests
        self._learnt_gap_s = 0.0
        self._paused_at = 0.0
        self._pauses_in_a_row = 0

    async def wait(self, rps: float | None, check: Callable[[], None]) -> None:
        """Wait for a turn. `check` raises if the request is no longer wanted."""
        async with self._queue:
            check()
            while monotonic() < self._next_request_at:
                await asyncio.sleep(min(self._next_request_at - monotonic(), 0.25))
                check()
            stated_gap_s = 1 / rps if rps else 0
            self._gap_s = max(stated_gap_s, self._learnt_gap_s)
            self._next_request_at = monotonic() + self._gap_s

    def accepted(self) -> None:
        self._pauses_in_a_row = 0
        self._learnt_gap_s *= _SPEED_UP
        if self._learnt_gap_s < _NEGLIGIBLE_GAP_S:
            self._learnt_gap_s = 0

    def slow_down(self, sent_at: float, stated_wait_s: float | None) -> bool:
        """Pause and lower the rate after a 429. Returns whether it is worth trying again."""
        doubled_s = min(self._backoff_s * 2**self._pauses_in_a_row, LONGEST_PAUSE_S)
        pause_s = stated_wait_s or doubled_s
        if pause_s > LONGEST_PAUSE_S:
            return False

        was_already_on_its_way = sent_at < self._paused_at
        if was_already_on_its_way and not stated_wait_s:  # it tells us nothing new
            return True
        if not was_already_on_its_way:
            self._pauses_in_a_row += 1
            self._paused_at = monotonic()
            shortest_gap_s = min(pause_s, 1) / 10
            wider_gap_s = max(_SLOW_DOWN * self._gap_s, shortest_gap_s)
            self._learnt_gap_s = min(wider_gap_s, 2 * pause_s)
        self._next_request_at = max(self._next_request_at, monotonic() + pause_s)
        return self._pauses_in_a_row <= MOST_PAUSES


@dataclass(frozen=True)
class Turn:
    requests_ahead: int
    replies_before: int


class InFlightLimit:
    """It is learnt when a model server's queue outlasts the deadline.

    A local server with one slot queues the rest in silence. It is busy and not down, and sending everything
    again would only fill its queue once more.
    """

    def __init__(self) -> None:
        self._limit = math.inf
        self._in_flight = 0
        self._replies = 0
        self._queue = asyncio.Lock()
        self._request_ended = asyncio.Event()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[Turn]:
        async with self._queue:
            while self._in_flight >= self._limit:
                self._request_ended.clear()
                await self._request_ended.wait()
        turn = Turn(self._in_flight, self._replies)
        self._in_flight += 1
        try:
            yield turn
        finally:
            self._in_flight -= 1
            self._request_ended.set()

    def note_reply(self, share_of_deadline: float) -> None:
        self._replies += 1
        if share_of_deadline < 0.5 and self._in_flight + 1 >= self._limit:  # there is room for one more
            self._limit += 1

    def note_timeout(self, turn: Turn) -> bool:
        """Returns whether the queue explains it. If so, the limit is half of what was answered in time."""
        replies_meanwhile = self._replies - turn.replies_before
        if not policy.timed_out_in_a_queue(turn.requests_ahead, replies_meanwhile):
            return False
        self._limit = min(self._limit, max(1, replies_meanwhile // 2))
        return True
