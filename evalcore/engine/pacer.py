"""Keeps the event loop idle enough that a reply is timed when it arrives, not when we get round to it."""

import asyncio
from time import perf_counter, thread_time

_TICK_S = 0.01
_BUSY = 0.7  # the part of its time that the loop may spend working
_FIRST_GAP_S = 0.03  # at least, until a trial has ended
_LONGEST_GAP_S = 0.2


class Pacer:
    def __init__(self, max_lag_ms: float | None) -> None:
        self._max_lag_s = max_lag_ms and max_lag_ms / 1000
        self._due = perf_counter()
        self._lag_s = 0.0
        self._next_start = 0.0
        self._cpu_at_start = thread_time()
        self._started = 0
        self._finished = 0

    @property
    def lag_ms(self) -> float:
        """How late the loop is running, or was at its last tick."""
        return 1000 * max(self._lag_s, perf_counter() - self._due)

    async def watch(self) -> None:
        while True:
            self._due = perf_counter() + _TICK_S
            await asyncio.sleep(_TICK_S)
            self._lag_s = perf_counter() - self._due

    async def admit(self) -> None:
        """Wait until another trial can start."""
        if self._max_lag_s is None:
            return
        await asyncio.sleep(self._next_start - perf_counter())
        while self.lag_ms > 1000 * self._max_lag_s and self._started > self._finished:
            await asyncio.sleep(_TICK_S)
        self._started += 1
        # From when this start was due, or each late wake-up would lower the rate.
        self._next_start = max(self._next_start, perf_counter() - _TICK_S) + self._gap_s()

    def finished(self) -> None:
        self._finished += 1

    def _gap_s(self) -> float:
        """Starts are spaced by the CPU time that a trial takes, counting one in flight as half done."""
        cpu_s = (thread_time() - self._cpu_at_start) / ((self._started + self._finished) / 2)
        return max(min(cpu_s / _BUSY, _LONGEST_GAP_S), 0 if self._finished else _FIRST_GAP_S)
