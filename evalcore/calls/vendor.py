"""One try at a vendor."""

from evalcore.calls.http.connections import Connections
from evalcore.calls.http.session import HttpSession
from evalcore.calls.trace import TryTrace
from evalcore.contracts.backend import Backend
from evalcore.errors import CallError, Fault, describe
from evalcore.records import Hit, Reply
from evalcore.secrets import read_api_key, redact
from evalcore.text import encodable


def vendor_wire(connections: Connections, trace: TryTrace, backend: Backend) -> HttpSession:
    def address(path: str, host: str | None) -> str:
        return (backend.chosen_url() or host or backend.host).rstrip("/") + path

    headers = backend.headers(read_api_key(backend.api_key_env))
    return HttpSession(connections, trace, address, headers, backend.fault, backend.retry_after_s)


async def ask_vendor(
    wire: HttpSession, backend: Backend, kind: str, text: str, count: int, objective: str
) -> Reply:
    try:
        if kind == "search":
            reply = await backend.search(text, count, wire)
        elif kind == "fetch":
            reply = await backend.fetch(text, objective, wire)
        else:
            reply = await backend.answer(text, wire)
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        if wire.trace.raw is None:  # nothing has come back yet, so the fault is the plugin's
            raise
        raise CallError(Fault.VENDOR, f"the reply has an unexpected shape: {describe(error)}") from error
    if wire.trace.raw is None:  # a local or library backend: the wire has not cleaned its text
        hits = [
            Hit(url=_clean(hit.url), title=_clean(hit.title), text=_clean(hit.text)) for hit in reply.hits
        ]
        reply = reply.model_copy(update={"hits": hits, "answer": _clean(reply.answer)})
    return reply.model_copy(
        update={"hits": _page(reply, text, backend) if kind == "fetch" else _distinct(reply, kind)}
    )


def vendor_cost(backend: Backend, kind: str, count: int, reply: Reply) -> float | None:
    """The reported dollars, else the reported credits, else the list price."""
    price = backend.price
    if reply.cost_usd is not None:
        return reply.cost_usd
    if reply.credits is not None and price.credit is not None:
        return reply.credits * price.credit
    if kind == "search" and price.empty_is_free and not reply.hits:
        return 0.0
    return price.listed(kind, backend, count)


def _clean(text: str) -> str:
    return redact(encodable(text))


def _page(reply: Reply, url: str, backend: Backend) -> list[Hit]:
    if not reply.hits or not reply.hits[0].text.strip():
        cost_usd = vendor_cost(backend, "fetch", 1, reply) if reply.hits else reply.cost_usd or 0.0
        raise CallError(Fault.PAGE, "the page came back empty", cost_usd=cost_usd)
    return [reply.hits[0].model_copy(update={"url": reply.hits[0].url or url})]


def _distinct(reply: Reply, kind: str) -> list[Hit]:
    first: dict[str, Hit] = {}
    for hit in reply.hits:
        if hit.url:
            first.setdefault(hit.url, hit)
    if kind == "search" and reply.hits and not first:
        raise CallError(Fault.VENDOR, "the reply has an unexpected shape: no hit has a URL")
    return list(first.values())
