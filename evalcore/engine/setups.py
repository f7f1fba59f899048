"""One call to a setup: its members' calls, in turn or side by side, and the reply that they amount to."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from evalcore.config.setups import Setup
from evalcore.contracts.backend import Backend
from evalcore.contracts.filters import same_page_key
from evalcore.errors import Fault
from evalcore.records import Call, Hit

_RANK_OFFSET = 60  # the usual one in reciprocal rank fusion


@dataclass(frozen=True)
class Combined:
    calls: tuple[Call, ...]
    deciding: Call  # whose reply or failure is the setup's, but for merged hits
    hits: Sequence[Hit]
    latency_ms: float
    is_merged: bool = False
    used_fallback: bool = False
    partial_fault: Fault | None = None

    @property
    def has_something(self) -> bool:
        return bool(self.hits or self.deciding.answer.strip())


async def ask_setup(backend: Backend, kind: str, ask: Callable[[Backend], Awaitable[Call]]) -> Combined:
    if not isinstance(backend, Setup):
        call = await ask(backend)
        waited_ms = sum(each.latency_ms for each in call.tries) if call.fault else call.latency_ms
        return Combined((call,), call, call.hits[: call.kept_hits], waited_ms)

    tried: list[Combined] = []
    for turn in backend.turns(kind):
        tried.append(_side_by_side(await asyncio.gather(*(ask_setup(each, kind, ask) for each in turn))))
        if tried[-1].has_something:
            break
    return replace(
        _best(tried),
        calls=tuple(call for each in tried for call in each.calls),
        latency_ms=sum(each.latency_ms for each in tried),
        used_fallback=len(tried) > 1 or tried[0].used_fallback,
    )


def _side_by_side(replies: Sequence[Combined]) -> Combined:
    if len(replies) == 1:
        return replies[0]
    faults = [
        each.partial_fault if each.has_something else each.deciding.fault or Fault.EMPTY for each in replies
    ]
    return Combined(
        partial_fault=next(filter(None, faults), None),
        calls=tuple(call for reply in replies for call in reply.calls),
        deciding=_best(replies).deciding,
        hits=merged([reply.hits for reply in replies]),
        latency_ms=max(reply.latency_ms for reply in replies),
        is_merged=True,
        used_fallback=any(reply.used_fallback for reply in replies),
    )


def _best(replies: Sequence[Combined]) -> Combined:
    """Finding nothing is a true result only if nobody failed."""
    return max(replies, key=lambda reply: (reply.has_something, reply.deciding.fault is not None))


def merged(rankings: Sequence[Sequence[Hit]]) -> list[Hit]:
    """By reciprocal rank, with ties in the members' order. Of a page's copies, the longest stands."""
    points: defaultdict[str, float] = defaultdict(float)
    copies: defaultdict[str, list[Hit]] = defaultdict(list)
    for hits in rankings:
        pages = [same_page_key(hit.url) for hit in hits]
        for page, hit in zip(pages, hits, strict=True):
            copies[page].append(hit)
        for rank, page in enumerate(dict.fromkeys(pages), 1):
            points[page] += 1 / (_RANK_OFFSET + rank)
    ranked = sorted(points, key=points.__getitem__, reverse=True)
    return [max(copies[page], key=lambda hit: len(hit.text)) for page in ranked]
