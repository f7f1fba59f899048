"""What one process has spent, and the check against the ceiling that comes before each try.

What a try costs is known only when it is over. So room is held for each try in flight: the most that one
like it has cost, and a margin that shrinks as more of them are seen.
"""

import asyncio
from dataclasses import dataclass

from evalcore.calls.request import Stopped

ROUNDING_USD = 1e-9
_LEAST_SURPRISE_USD = 1.0
_SURPRISE_FACTOR = 10


class CeilingReached(Stopped):
    """The next try would not fit under the ceiling."""


def margin_usd(usual_usd: float, samples: int) -> float:
    """Room for a cost unlike any seen so far, whose chance after n samples is about 1 in n + 1."""
    surprise_usd = max(_LEAST_SURPRISE_USD, _SURPRISE_FACTOR * usual_usd)
    return surprise_usd / (samples + 1)


class CostHistory:
    """What one kind of call to one service has cost.

    Cheap tries tend to end first. So a try becomes a sample only when all that started before it are over,
    and until then its margin is still held.
    """

    def __init__(self) -> None:
        self.dearest_usd = 0.0
        self._total_usd = 0.0
        self._paid_tries = 0
        self._started = 0
        self._settled = 0  # so many of the first tries are over
        self._samples = 0
        self._ended_early: dict[int, bool] = {}  # by number: whether it tells us a price

    @property
    def mean_usd(self) -> float | None:
        return self._total_usd / self._paid_tries if self._paid_tries else None

    @property
    def margin_each_usd(self) -> float:
        return margin_usd(self.dearest_usd, self._samples)

    @property
    def margin_held_usd(self) -> float:
        return self.margin_each_usd * (self._started - self._settled)

    def start(self) -> int:
        self._started += 1
        return self._started

    def end(self, number: int, *, is_sample: bool) -> None:
        self._ended_early[number] = is_sample
        while self._settled + 1 in self._ended_early:
            self._settled += 1
            if self._ended_early.pop(self._settled):
                self._samples += 1

    def note_cost(self, cost_usd: float) -> None:
        if cost_usd:
            self.dearest_usd = max(self.dearest_usd, cost_usd)
            self._total_usd += cost_usd
            self._paid_tries += 1


@dataclass(frozen=True)
class Reservation:
    history: CostHistory
    number: int
    usd: float
    has_list_price: bool


class Spending:
    def __init__(self, allowance_usd: float | None = None) -> None:
        self.left_usd = allowance_usd  # None where there is no ceiling
        self.ceiling_reached = False
        self._histories: set[CostHistory] = set()
        self._reserved_usd = 0.0
        self._in_flight = 0
        self._queue = asyncio.Lock()
        self._try_ended = asyncio.Event()

    async def reserve(self, history: CostHistory, listed_usd: float | None) -> Reservation | None:
        """Wait until a try fits beside those in flight. A free one needs no reservation."""
        is_free = listed_usd == 0 and not history.dearest_usd
        if self.left_usd is None or is_free:
            return None
        self._histories.add(history)
        async with self._queue:
            while True:
                likely_usd = max(listed_usd or 0, history.dearest_usd)
                if self._fits(history, likely_usd):
                    break
                if not self._in_flight:
                    self.ceiling_reached = True
                    raise CeilingReached("The ceiling was reached.")
                self._try_ended.clear()
                await self._try_ended.wait()
        self._in_flight += 1
        self._reserved_usd += likely_usd
        return Reservation(history, history.start(), likely_usd, has_list_price=listed_usd is not None)

    def _fits(self, history: CostHistory, likely_usd: float) -> bool:
        """A try that is alone needs no margin, so that most of the ceiling can be used."""
        needed_usd = likely_usd
        if self._in_flight:
            margins_usd = sum(each.margin_held_usd for each in self._histories)
            needed_usd += history.margin_each_usd + self._reserved_usd + margins_usd
        return self.left_usd is None or needed_usd <= self.left_usd + ROUNDING_USD

    def release(self, reservation: Reservation | None, *, worked: bool, cost_usd: float | None) -> None:
        if reservation is None:
            return
        # A free reply says nothing of what the next will cost, unless a list price does.
        is_sample = worked and (bool(cost_usd) or reservation.has_list_price)
        reservation.history.end(reservation.number, is_sample=is_sample)
        self._in_flight -= 1
        self._reserved_usd -= reservation.usd
        self._try_ended.set()

    def charge(self, usd: float | None) -> None:
        if self.left_usd is not None and usd:
            self.left_usd -= usd
