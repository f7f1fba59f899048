"""A vendor as a service: its requests, its replies made uniform, what they cost, and its probe."""

from contextlib import nullcontext
from dataclasses import dataclass

from evalcore.calls.http import Connections, HttpSession
from evalcore.calls.limits import Limiter
from evalcore.calls.request import CallOutcome, Request, TryTrace
from evalcore.calls.service import RunContext, Service, WhileWaiting
from evalcore.calls.unpriced import Unpriced, unpriced_vendor
from evalcore.contracts.backend import Backend
from evalcore.contracts.filters import NO_FILTERS, Filters
from evalcore.errors import CallError, Fault, describe
from evalcore.records import CallKind, Hit, Reply
from evalcore.secrets import read_api_key, redact
from evalcore.text import encodable

EASY_QUESTION = "What is the capital of France?"
_EASY_PAGE = "https://example.com/"


@dataclass(frozen=True)
class VendorQuery:
    kind: CallKind
    text: str  # the query, the URL or the question
    count: int = 8  # of hits
    objective: str = ""  # of a fetch
    filters: Filters = NO_FILTERS  # those that the vendor is sent


class VendorService(Service):
    def __init__(
        self, backend: Backend, connections: Connections, limiter: Limiter, context: RunContext
    ) -> None:
        super().__init__(backend.name, backend.rps, limiter, context)
        self.backend = backend
        self._connections = connections
        self._good_queries: dict[CallKind, VendorQuery] = {}

    async def ask(self, query: VendorQuery, while_waiting: WhileWaiting = nullcontext) -> CallOutcome[Reply]:
        outcome = await self.send(self._request(query), while_waiting)
        if outcome.value and not _is_empty(query.kind, outcome.value):
            self.remember_good_query(query)
        return outcome

    def remember_good_query(self, query: VendorQuery) -> None:
        """The best probe is a query that has had hits."""
        self._good_queries[query.kind] = query

    def probe_request(self, kind: CallKind) -> Request[Reply]:
        easy_query = VendorQuery(kind, _EASY_PAGE if kind == "fetch" else EASY_QUESTION)
        return self._request(self._good_queries.get(kind, easy_query))

    def unpriced(self, kind: CallKind) -> Unpriced:
        return unpriced_vendor(self.backend, kind)

    def _request(self, query: VendorQuery) -> Request[Reply]:
        backend = self.backend
        return Request(
            kind=query.kind,
            text=query.text,
            deadline_s=backend.fetch_timeout_s if query.kind == "fetch" else backend.timeout_s,
            prepare=backend.before_try,
            send=lambda trace: self._reply(query, trace),
            cost_usd=lambda reply: vendor_cost(backend, query.kind, query.count, reply),
            listed_usd=lambda: backend.price.listed(query.kind, backend, query.count),
            # An index on this machine has no outages, so its empty replies are always true.
            is_empty=lambda reply: not backend.in_process and _is_empty(query.kind, reply),
        )

    async def _reply(self, query: VendorQuery, trace: TryTrace) -> Reply:
        try:
            reply = await self._call_backend(query, self._session(trace))
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            if trace.raw is None:  # nothing has come back yet, so the fault is the plugin's
                raise
            raise CallError(Fault.VENDOR, f"the reply has an unexpected shape: {describe(error)}") from error
        if trace.raw is None:  # a local or library backend, whose text no session has cleaned
            reply = _cleaned(reply)
        if query.kind == "fetch":
            hits = [self._page(reply, query.text)]
        else:
            hits = _distinct_hits(query.kind, reply)
        return reply.model_copy(update={"hits": hits})

    async def _call_backend(self, query: VendorQuery, http: HttpSession) -> Reply:
        backend = self.backend
        if query.kind == "fetch":
            return await backend.fetch(query.text, query.objective, http)
        text = query.text
        if query.filters:
            backend = backend.with_filters(query.filters)
            text = backend.filter_fields.query(text, query.filters)
        if query.kind == "search":
            return await backend.search(text, query.count, http)
        return await backend.answer(text, http)

    def _session(self, trace: TryTrace) -> HttpSession:
        backend = self.backend

        def address(path: str, host: str | None) -> str:
            base = backend.chosen_url() or host or backend.host
            return base.rstrip("/") + path

        headers = backend.headers(read_api_key(backend.api_key_env))
        return HttpSession(self._connections, trace, address, headers, backend.fault, backend.retry_after_s)

    def _page(self, reply: Reply, url: str) -> Hit:
        if not reply.hits:
            raise CallError(Fault.PAGE, "the page came back empty", cost_usd=reply.cost_usd or 0.0)
        page = reply.hits[0]
        if not page.text.strip():
            cost_usd = vendor_cost(self.backend, "fetch", 1, reply)
            raise CallError(Fault.PAGE, "the page came back empty", cost_usd=cost_usd)
        return page.model_copy(update={"url": page.url or url})


def vendor_cost(backend: Backend, kind: str, count: int, reply: Reply) -> float | None:
    """The user's own price, else the reported dollars, else the reported credits, else the list price."""
    price = backend.price
    own_usd = price.own_cost(kind, backend, count, credits=reply.credits, is_empty=not reply.hits)
    if own_usd is not None:
        return own_usd
    if reply.cost_usd is not None:
        return reply.cost_usd
    if reply.credits is not None and price.credit is not None:
        return reply.credits * price.credit
    if kind == "search" and price.empty_is_free and not reply.hits:
        return 0.0
    return price.listed(kind, backend, count)


def _is_empty(kind: CallKind, reply: Reply) -> bool:
    if kind == "answer":
        return not reply.answer.strip()
    return not reply.hits


def _cleaned(reply: Reply) -> Reply:
    def clean(text: str) -> str:
        return redact(encodable(text))

    hits = [
        hit.model_copy(update={"url": clean(hit.url), "title": clean(hit.title), "text": clean(hit.text)})
        for hit in reply.hits
    ]
    warnings = tuple(map(clean, reply.warnings))
    return reply.model_copy(update={"hits": hits, "answer": clean(reply.answer), "warnings": warnings})


def _distinct_hits(kind: CallKind, reply: Reply) -> list[Hit]:
    first_by_url: dict[str, Hit] = {}
    for hit in reply.hits:
        if hit.url:
            first_by_url.setdefault(hit.url, hit)
    if kind == "search" and reply.hits and not first_by_url:
        raise CallError(Fault.VENDOR, "the reply has an unexpected shape: no hit has a URL")
    return list(first_by_url.values())
