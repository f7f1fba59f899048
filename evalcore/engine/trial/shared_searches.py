"""Searches shared while a run is under way: one cell asks the vendor, and the others wait for its reply."""

import asyncio
from collections import Counter, OrderedDict
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NamedTuple, Protocol
from weakref import WeakValueDictionary

from evalcore.calls.service import WhileWaiting
from evalcore.plan.planning import Plan
from evalcore.records import Call
from evalcore.resume.jobs import Job
from evalcore.resume.reuse import SearchKeys, StoredSearches, can_share
from evalcore.store.reader import Records

_MOST_REPLIES_HELD = 4000  # sibling cells run together, so only a long outage leaves one this far behind


class Found(NamedTuple):
    call: Call
    is_own: bool  # false if it is another trial's


class FindOrBuy(Protocol):
    async def __call__(self, search_key: str | None, buy: Callable[[], Awaitable[Call]]) -> Found:
        """Another trial's call with this key, or else the one that `buy` makes."""


class TrialSearches:
    """What one trial's episode needs in order to share."""

    def __init__(self, keys: SearchKeys | None, find_or_buy: FindOrBuy) -> None:
        self.find_or_buy = find_or_buy
        self._keys = keys

    def next_key(self, kind: str, request: Mapping[str, Any], count: int) -> str | None:
        return self._keys.next(kind, request, count) if self._keys else None


class SharedSearches:
    def __init__(self, plan: Plan, records: Records) -> None:
        self._is_on = bool(plan.settings.reuse)
        self._stored = StoredSearches(plan, records)
        self._cells_by_vendor = Counter(cell.vendor_key for cell in plan.cells)
        self._replies: OrderedDict[str, Call] = OrderedDict()
        self._being_bought: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def for_job(self, job: Job, while_waiting: WhileWaiting) -> TrialSearches:
        has_siblings = self._is_on and self._cells_by_vendor[job.cell.vendor_key] > 1

        async def find_or_buy(search_key: str | None, buy: Callable[[], Awaitable[Call]]) -> Found:
            if search_key is None:
                return Found(await buy(), is_own=True)
            if stored := self._stored.read(search_key):
                return Found(stored, is_own=False)
            if not has_siblings:
                return Found(await buy(), is_own=True)
            return await self._buy_once(search_key, buy, while_waiting)

        keys = SearchKeys(job.cell, job.task, job.repeat) if can_share(job.cell) else None
        return TrialSearches(keys, find_or_buy)

    async def _buy_once(
        self, search_key: str, buy: Callable[[], Awaitable[Call]], while_waiting: WhileWaiting
    ) -> Found:
        """A failure is not shared, so after one the next cell asks for itself."""
        lock = self._being_bought.setdefault(search_key, asyncio.Lock())
        while lock.locked():
            async with while_waiting(), lock:  # the buyer may need this trial's slot, after an outage
                pass
        if search_key in self._replies:
            return Found(self._replies[search_key], is_own=False)
        async with lock:
            call = await buy()
            if call.fault is None:
                self._replies[search_key] = call
        if len(self._replies) > _MOST_REPLIES_HELD:
            self._replies.popitem(last=False)
        return Found(call, is_own=True)
