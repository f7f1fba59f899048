"""A limit on the requests in flight to a model server, learnt when its queue outlasts the deadline.

A local server with one slot queues the rest in silence. It is busy and not down, and sending everything
again would only fill its queue once more.
"""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from evalcore.calls import policy


@dataclass(frozen=True)
class Turn:
    requests_ahead: int
    replies_before: int


class InFlightLimit:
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
