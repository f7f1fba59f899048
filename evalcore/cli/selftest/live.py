"""The checks that are billed: one small call to each vendor."""

import asyncio
import math
from collections.abc import Sequence

from evalcore.bundled import bundled
from evalcore.calls.caller import Caller
from evalcore.calls.service import RunContext
from evalcore.calls.vendor import EASY_QUESTION, VendorQuery
from evalcore.cli.selftest.check import Check
from evalcore.config import catalog
from evalcore.contracts.backend import Backend
from evalcore.engine.lifecycle import opened, prepare_services
from evalcore.errors import Refusal
from evalcore.plan.checks import check_access
from evalcore.records import CallKind, Reply
from evalcore.settings import Settings
from evalcore.text import dollars, plural

_HITS = 3  # as cheap as one, and one hit without a snippet proves nothing


def vendors_to_call(named: Sequence[Backend], shipped: Sequence[Backend]) -> list[Backend]:
    """The vendors that were named, or else the cheapest preset of each service that is set up."""
    if named:
        return [backend for backend in named if backend.abilities() & {"search", "answer"}]
    cheapest: dict[object, Backend] = {}
    for backend in sorted(filter(_is_set_up, shipped), key=_price_for_sorting):
        cheapest.setdefault((backend.backend, backend.account()), backend)
    return sorted(cheapest.values(), key=lambda backend: backend.name)


def list_price(backend: Backend) -> float | None:
    """Of the one call that `check_vendors` makes."""
    return backend.price.listed(_kind(backend), backend, backend.count(_HITS))


async def check_vendors(backends: Sequence[Backend]) -> list[Check]:
    async with Caller(RunContext(Settings(retries=0))) as caller:
        return list(await asyncio.gather(*(_check_vendor(caller, backend) for backend in backends)))


def _kind(backend: Backend) -> CallKind:
    return "search" if "search" in backend.abilities() else "answer"


def _price_for_sorting(backend: Backend) -> float:
    price = list_price(backend)
    return math.inf if price is None else price


def _is_set_up(backend: Backend) -> bool:
    is_remote = bool(backend.keys()) or "://" in backend.account()[0]
    if not is_remote or backend.starts_a_program or catalog.unset_keys(backend):
        return False
    if _is_public_service(backend):
        return False
    if "search" in backend.abilities():
        return True
    # An answer with no list price may be a whole research run, so it has to be asked for by name.
    return "answer" in backend.abilities() and list_price(backend) is not None


def _is_public_service(backend: Backend) -> bool:
    """One of our own presets that needs no key or address, so nothing shows that the user wants it called."""
    if backend.keys() or backend.chosen_url():
        return False
    return (bundled("conf") / "vendor" / f"{backend.name}.yaml").is_file()


async def _check_vendor(caller: Caller, backend: Backend) -> Check:
    subject = f"vendor={backend.name}"
    if unset := catalog.unset_keys(backend):
        return Check(subject, f"not called. Set {', '.join(unset)}.", passed=False)
    query = VendorQuery(_kind(backend), EASY_QUESTION, backend.count(_HITS))
    try:
        check_access([backend])
        await asyncio.to_thread(prepare_services, [backend])
        async with opened([backend]):
            outcome = await caller.vendor(backend).ask(query)
    except Refusal as refusal:
        return Check(subject, f"not called. {refusal}", passed=False)

    if not outcome.value:
        return Check(subject, str(outcome.error), passed=False)
    if missing := _what_is_missing(query.kind, outcome.value):
        start = (outcome.raw or "")[:200]
        return Check(
            subject, f"the reply has {missing}, so its shape may have changed: {start}", passed=False
        )
    found = plural(len(outcome.value.hits), "hit") if query.kind == "search" else "an answer"
    latency_ms = outcome.tries[-1].latency_ms
    return Check(subject, f"{found} in {latency_ms:,.0f} ms, cost {dollars(outcome.cost_usd)}")


def _what_is_missing(kind: str, reply: Reply) -> str:
    """From the reply to a question that any service can answer."""
    if kind == "answer":
        return "" if reply.answer.strip() else "no answer"
    if not reply.hits:
        return "no hits"
    return "" if any(hit.text.strip() for hit in reply.hits) else "no text in any hit"
