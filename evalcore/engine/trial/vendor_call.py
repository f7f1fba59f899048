"""One search, fetch or answer under the filters and the budget, which are the same for every vendor."""

from collections.abc import Sequence
from typing import Any

from evalcore.calls.request import Outcome
from evalcore.calls.vendor import VendorQuery
from evalcore.contracts.backend import Backend
from evalcore.contracts.budget import Budget
from evalcore.contracts.filters import Filters
from evalcore.errors import Fault
from evalcore.records import Call, CallKind, Hit, Reply
from evalcore.store.shown import EXCLUDED_PAGE, show_answer, show_failure, show_hits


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
    ) -> None:
        self._filters = filters
        self._budget = budget
        self._unsent: dict[str, str] = {}
        self.request = dict(request)

        if kind == "fetch":
            self._kept_hits = backend.count(budget.hits)
            self.query = VendorQuery(kind, request["url"], self._kept_hits, request["objective"])
            return

        # A count in the vendor's `params` is what it is sent and bills for, whatever the solver wants.
        asked = backend.count(min(budget.hits, count or budget.hits))
        self._kept_hits = min(asked, count or asked)
        if count is not None:
            self.request["count"] = self._kept_hits
        sent = filters
        if filters:
            self.request["filters"] = filters.given()
            sent, self._unsent = backend.filter_fields.sendable(kind, filters, backend.params)
        self.query = VendorQuery(kind, request["query"], asked, filters=sent)

    def fields(self, outcome: Outcome[Reply]) -> dict[str, Any]:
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

    def _as_kept(self, returned: Sequence[Hit], answer: str) -> dict[str, Any]:
        """The fields that depend on this trial's filters and budget."""
        hits = []
        dropped = {}
        for rank, hit in enumerate(returned, 1):
            if self._filters.excludes(hit.url):
                dropped[rank] = hit
            else:
                hits.append(hit)
        chars = self._kept_chars()
        return {
            "hits": tuple(hits),
            "dropped": dropped,
            "kept_hits": self._kept_hits,
            "kept_chars": chars,
            "shown": self._shown(hits, answer, chars),
        }

    def _kept_chars(self) -> int | None:
        return self._budget.page_chars if self.query.kind == "fetch" else self._budget.hit_chars

    def _shown(self, hits: list[Hit], answer: str, chars: int | None) -> str:
        if self.query.kind == "answer":
            return show_answer(answer, self._budget.page_chars)
        if self.query.kind == "fetch" and not hits:  # it was redirected to an excluded domain
            return EXCLUDED_PAGE
        return show_hits(hits[: self._kept_hits], chars, with_dates=self._budget.show_dates)
