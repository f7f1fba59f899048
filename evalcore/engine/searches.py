"""One search, fetch or answer: its filters and budget, which all vendors share, and its sharing."""

import asyncio
from collections import Counter, OrderedDict
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Any
from weakref import WeakValueDictionary

from evalcore.calls.request import CallOutcome
from evalcore.calls.service import WhileWaiting
from evalcore.calls.shown import EXCLUDED_PAGE, show_answer, show_failure, show_hits
from evalcore.calls.vendor import VendorQuery
from evalcore.contracts.backend import Backend
from evalcore.contracts.budget import Budget
from evalcore.contracts.filters import Filters
from evalcore.engine.setups import Combined
from evalcore.errors import Fault
from evalcore.inputs.leaks import is_marked
from evalcore.plan.planning import Plan
from evalcore.plan.reuse import StoredSearches
from evalcore.records import Call, CallKind, Hit, Reply
from evalcore.store.reader import Store

_MOST_REPLIES_HELD = 4000  # sibling cells run together, so only a long outage leaves one this far behind
_OF_THE_DECIDING_CALL = (
    "fault", "error", "answer", "hits", "dropped", "marked_hits", "kept_hits", "kept_chars", "shown",
)  # fmt: skip


class VendorCall:
    """`query` is what the vendor is asked, and `request` is what the record says was asked for."""

    def __init__(
        self,
        kind: CallKind,
        request: dict[str, Any],
        filters: Filters,
        count: int | None,
        backend: Backend,
        budget: Budget,
        markers: Sequence[str],
    ) -> None:
        self.backend = backend
        self._markers = markers
        self._filters = filters
        self._budget = budget
        self._unsent: dict[str, str] = {}
        self.request = dict(request)

        if kind == "fetch":
            self._kept_hits = backend.count(budget.hits)
            self.query = VendorQuery(kind, request["url"], self._kept_hits, request["objective"])
            return

        # A count in the vendor's `params` is what it is sent and bills for, whatever the solver wants.
        asked = backend.count(min(budget.hits, count or budget.usual_hits))
        self._kept_hits = min(asked, count or asked)
        if count is not None:
            self.request["count"] = self._kept_hits
        sent = filters
        if filters:
            self.request["filters"] = filters.given()
            sent, self._unsent = backend.filter_fields.sendable(kind, filters, backend.params)
        self.query = VendorQuery(kind, request["query"], asked, filters=sent)

    def fields(self, outcome: CallOutcome[Reply]) -> dict[str, Any]:
        """The fields of its record."""
        fields: dict[str, Any] = {"request": self.request, "raw": outcome.raw}
        fields["unsent_filters"] = tuple(self._unsent)
        reply = outcome.value
        if reply is None:
            fault = outcome.error.fault if outcome.error else Fault.VENDOR
            return fields | {"shown": show_failure(self.query.kind, fault)}

        fields |= {"answer": reply.answer, "warnings": reply.warnings, "credits": reply.credits}
        if self.query.kind == "search":
            fields["hits_asked"] = self.query.count
        return fields | self._as_kept(reply.hits, reply.answer)

    def reused_fields(self, original: Call) -> dict[str, Any]:
        """What may differ from the record of another cell's call with the same request.

        A fetch is sent no filters, so that cell may have excluded other domains.
        """
        returned = list(original.hits)
        for rank, hit in sorted(original.dropped.items()):
            returned.insert(rank - 1, hit)
        return self._as_kept(returned, original.answer)

    def combined_fields(self, combined: Combined) -> dict[str, Any]:
        """The fields of a setup's record."""
        calls, deciding = combined.calls, combined.deciding
        fields = {name: getattr(deciding, name) for name in _OF_THE_DECIDING_CALL}
        if combined.is_merged and deciding.fault is None:
            fields |= self._as_kept(combined.hits, answer="")
        return fields | {
            "request": self.request,
            "started_at": max(call.original_started_at or call.started_at for call in calls),
            "latency_ms": combined.latency_ms,
            "parts": tuple(call.id for call in calls),
            "used_fallback": combined.used_fallback,
            "partial_fault": combined.partial_fault,
            "warnings": tuple(f"{call.member}: {warning}" for call in calls for warning in call.warnings),
            "unsent_filters": tuple(dict.fromkeys(name for call in calls for name in call.unsent_filters)),
        }

    def _as_kept(self, returned: Sequence[Hit], answer: str) -> dict[str, Any]:
        """The fields that depend on this trial's dataset, filters and budget."""
        hits = []
        dropped = {}
        marked = [is_marked(hit, self._markers) for hit in returned]
        for rank, hit in enumerate(returned, 1):
            if marked[rank - 1] or self._filters.excludes(hit.url):
                dropped[rank] = hit
            else:
                hits.append(hit)
        chars = self._kept_chars()
        return {
            "hits": tuple(hits),
            "dropped": dropped,
            "marked_hits": sum(marked),
            "kept_hits": self._kept_hits,
            "kept_chars": chars,
            "shown": self._shown(hits, answer, chars),
        }

    def _kept_chars(self) -> int | None:
        return self._budget.page_chars if self.query.kind == "fetch" else self._budget.hit_chars

    def _shown(self, hits: list[Hit], answer: str, chars: int | None) -> str:
        if self.query.kind == "answer":
            return show_answer(answer, self._budget.page_chars)
        if self.query.kind == "fetch" and not hits:  # the page was dropped
            return EXCLUDED_PAGE
        return show_hits(hits[: self._kept_hits], chars, with_dates=self._budget.show_dates)


class Turns:
    """Of those who want the same reply, one at a time may buy it."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def to_buy(self, key: str, while_waiting: WhileWaiting) -> AsyncIterator[None]:
        lock = self._locks.setdefault(key, asyncio.Lock())
        while lock.locked():
            async with while_waiting(), lock:  # the buyer may need this trial's slot, after an outage
                pass
        async with lock:
            yield


class SharedSearches:
    """While a run is under way, one cell asks the vendor, and the others wait for its reply."""

    def __init__(self, plan: Plan, store: Store) -> None:
        self._is_on = bool(plan.settings.reuse)
        self._stored = StoredSearches(plan, store)
        self._cells_by_vendor = Counter(key for cell in plan.cells for key in cell.vendor_keys.values())
        self._replies: OrderedDict[str, Call] = OrderedDict()
        self._turns = Turns()

    async def find_or_buy(
        self,
        search_key: str,
        vendor_key: str,
        buy: Callable[[], Awaitable[Call]],
        while_waiting: WhileWaiting,
    ) -> Call:
        """Another trial's call with this key, or else the one that `buy` makes."""
        if stored := self._stored.read(search_key):
            return stored
        if self._is_on and self._cells_by_vendor[vendor_key] > 1:
            return await self._buy_once(search_key, buy, while_waiting)
        return await buy()

    async def _buy_once(
        self, search_key: str, buy: Callable[[], Awaitable[Call]], while_waiting: WhileWaiting
    ) -> Call:
        """A failure is not shared, so after one the next cell asks for itself."""
        async with self._turns.to_buy(search_key, while_waiting):
            if search_key in self._replies:
                return self._replies[search_key]
            call = await buy()
            if call.fault is None:
                self._replies[search_key] = call
        if len(self._replies) > _MOST_REPLIES_HELD:
            self._replies.popitem(last=False)
        return call
