"""One account's request rate: the stated limit, and a lower one learnt from being refused."""

import asyncio
from collections.abc import Callable
from time import monotonic

LONGEST_PAUSE_S = 120
MOST_PAUSES = 7  # in a row; doubling from half a second, they outlast a limit that resets each minute


class Limiter:
    def __init__(self, backoff_s: float) -> None:
        self._backoff_s = backoff_s
        self._queue = asyncio.Lock()
        self._next = 0.0
        self._gap_s = 0.0  # between the latest requests
        self._learnt_gap_s = 0.0
        self._paused_at = 0.0
        self._pauses = 0

    async def wait(self, rps: float | None, check: Callable[[], None]) -> None:
        """Wait for a turn. `check` raises if the request is no longer wanted."""
        async with self._queue:
            check()
            while (delay := self._next - monotonic()) > 0:
                await asyncio.sleep(min(delay, 0.25))
                check()
            self._gap_s = max(1 / rps if rps else 0, self._learnt_gap_s)
            self._next = monotonic() + self._gap_s

    def accepted(self) -> None:
        self._pauses = 0
        self._learnt_gap_s = self._learnt_gap_s * 0.93 if self._learnt_gap_s > 0.002 else 0

    def refused(self, sent_at: float, stated_wait_s: float | None) -> bool:
        """Pause and slow down after a 429. Returns whether it is worth trying again."""
        pause_s = stated_wait_s or min(self._backoff_s * 2**self._pauses, LONGEST_PAUSE_S)
        if pause_s > LONGEST_PAUSE_S:
            return False
        if sent_at >= self._paused_at:  # requests that were already on their way tell us nothing new
            self._pauses += 1
            self._paused_at = monotonic()
            self._learnt_gap_s = min(max(1.5 * self._gap_s, min(pause_s, 1) / 10), 2 * pause_s)
        elif not stated_wait_s:
            return True
        self._next = max(self._next, monotonic() + pause_s)
        return self._pauses <= MOST_PAUSES
