"""Keeps the event loop idle enough that a reply is timed when it arrives, not when we get round to it."""

import asyncio
from time import perf_counter, thread_time

_TICK_S = 0.01
_BUSY_SHARE = 0.7  # the part of its time that the loop may spend working
_FIRST_GAP_S = 0.03  # at least, until a trial has ended
_LONGEST_GAP_S = 0.2


class Pacer:
    """With no `max_lag_ms`, it only measures."""

    def __init__(self, max_lag_ms: float | None) -> None:
        self._max_lag_ms = max_lag_ms
        self._tick_due_at = perf_counter()
        self._lag_s = 0.0
        self._next_start_at = 0.0
        self._cpu_at_start_s = thread_time()
        self._started = 0
        self._finished = 0

    @property
    def lag_ms(self) -> float:
        """How late the loop is running, or was at its last tick."""
        return 1000 * max(self._lag_s, perf_counter() - self._tick_due_at)

    async def watch(self) -> None:
        while True:
            self._tick_due_at = perf_counter() + _TICK_S
            await asyncio.sleep(_TICK_S)
            self._lag_s = perf_counter() - self._tick_due_at

    async def admit(self) -> None:
        """Wait until another trial can start."""
        if self._max_lag_ms is None:
            return
        await asyncio.sleep(self._next_start_at - perf_counter())
        while self.lag_ms > self._max_lag_ms and self._started > self._finished:
            await asyncio.sleep(_TICK_S)
        self._started += 1
        # From when this start was due, or each late wake-up would lower the rate.
        due_at = max(self._next_start_at, perf_counter() - _TICK_S)
        self._next_start_at = due_at + self._gap_s()

    def finished(self) -> None:
        self._finished += 1

    def _gap_s(self) -> float:
        """Starts are spaced by the CPU time that a trial takes, counting one in flight as half done."""
        trials_done = (self._started + self._finished) / 2
        cpu_per_trial_s = (thread_time() - self._cpu_at_start_s) / trials_done
        gap_s = min(cpu_per_trial_s / _BUSY_SHARE, _LONGEST_GAP_S)
        return gap_s if self._finished else max(gap_s, _FIRST_GAP_S)
