"""A request to a vendor or a model, one timed try at it, and what came of all its tries."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from pydantic_core import from_json, to_json

from evalcore.calls import policy
from evalcore.errors import CallError, Fault, describe
from evalcore.records import CallKind, SentRequest, Try
from evalcore.secrets import redact, redact_message, without_url_password

T = TypeVar("T")


@dataclass(slots=True)
class TryTrace:
    """What is seen of one try from outside. Whichever client makes it fills in what it knows."""

    sent: list[SentRequest] = field(default_factory=list)
    status: int | None = None
    request_id: str = ""
    raw: str | None = None  # the last reply as it came
    waited_s: float | None = None  # for the network alone; None if the client cannot tell


def as_stored(sent: SentRequest, *, without_messages: bool) -> SentRequest:
    """A request with no secret in it. A chat's messages are stored apart, since they repeat the history."""
    body = sent.body
    if without_messages and isinstance(body, dict):
        body = {name: value for name, value in body.items() if name != "messages"}
    body = from_json(redact(to_json(body, fallback=str).decode()))
    return SentRequest(method=sent.method, url=redact(without_url_password(sent.url)), body=body)


class Stopped(Exception):
    """A call cannot go on, for a reason that leaves its trial unscored."""


@dataclass(frozen=True)
class Request(Generic[T]):
    kind: CallKind
    text: str  # what is asked, for a probe's record
    deadline_s: float
    send: Callable[[TryTrace], Awaitable[T]]
    cost_usd: Callable[[T], float | None]
    listed_usd: Callable[[], float | None]  # what it should cost, before it is sent
    estimated_usd: Callable[[T], float | None] = lambda value: None  # for a reply that has no cost
    is_empty: Callable[[T], bool] = lambda value: False
    prepare: Callable[[], Awaitable[None]] | None = None  # before each try, and not part of it


@dataclass
class TryResult(Generic[T]):
    """An empty reply has both a value and an error, until it is known whether the service was up."""

    started_at: float
    trace: TryTrace = field(default_factory=TryTrace)
    value: T | None = None
    error: CallError | None = None
    cost_usd: float | None = 0.0
    latency_ms: float = 0.0
    was_queued: bool = False  # it timed out behind other requests

    @property
    def fault(self) -> Fault | None:
        return self.error.fault if self.error else None

    @property
    def bad_reply(self) -> CallError | None:
        """The error, unless the reply shows that the service is up."""
        return None if policy.is_good_reply(self.fault) else self.error


@dataclass
class CallOutcome(Generic[T]):
    """A call's value or its error, which are those of its last try, and the cost of all its tries."""

    deadline_s: float | None = None
    tries: list[Try] = field(default_factory=list)
    value: T | None = None
    error: CallError | None = None
    raw: str | None = None
    sent: list[SentRequest] = field(default_factory=list)
    cost_usd: float | None = 0.0
    stopped: Stopped | None = None  # set if the call was ended before its failure was confirmed

    def add(
        self, result: TryResult[T], *, possibly_billed: bool = False, possible_cost_usd: float | None = None
    ) -> None:
        self.value = result.value
        self.error = result.error
        self.raw = result.trace.raw
        self.sent = result.trace.sent
        if self.cost_usd is None or result.cost_usd is None:
            # The call's cost is now unknown, and what is known of it must still count against the ceiling.
            if known_usd := self.cost_usd or result.cost_usd:
                possibly_billed = True
                possible_cost_usd = known_usd + (possible_cost_usd or 0)
            self.cost_usd = None
        else:
            self.cost_usd += result.cost_usd
        record = Try(
            started_at=result.started_at,
            latency_ms=round(result.latency_ms, 3),
            status=result.trace.status,
            request_id=result.trace.request_id,
            fault=result.fault,
            error=str(result.error or ""),
            possibly_billed=possibly_billed,
            possible_cost_usd=possible_cost_usd,
        )
        self.tries.append(record)

    def accept_empty_reply(self) -> None:
        """The service was up, so it truly found nothing."""
        self.error = None
        self.tries[-1] = self.tries[-1].model_copy(update={"fault": None, "error": ""})


async def try_once(request: Request[T]) -> TryResult[T]:
    """Send a request within its deadline. Whatever goes wrong is returned as an error."""
    result = TryResult[T](started_at=time.time())
    start = None
    try:
        if request.prepare:
            await request.prepare()
            result.started_at = time.time()
        start = time.perf_counter()
        async with asyncio.timeout(request.deadline_s):
            value = await request.send(result.trace)
        result.cost_usd = request.cost_usd(value)
        result.value = value
        if request.is_empty(value):
            result.error = CallError(Fault.EMPTY, "its replies are empty")
    except CallError as error:
        error.args = (redact_message(str(error)),)
        result.error = error
        result.cost_usd = error.cost_usd
    except TimeoutError:
        result.error = CallError(Fault.TIMEOUT, f"no reply within {request.deadline_s:g} s")
    except (Exception, SystemExit, asyncio.CancelledError, BaseExceptionGroup) as error:
        if is_being_cancelled():
            raise
        result.error = CallError(Fault.PLUGIN, redact_message(describe(error)))

    # Where the client can tell, only the wait for the network counts, and none of our own work.
    waited_s = result.trace.waited_s
    if waited_s is None:
        waited_s = 0 if start is None else time.perf_counter() - start
    result.latency_ms = 1000 * waited_s
    return result


def is_being_cancelled() -> bool:
    """Tells a real cancellation from a `CancelledError` that a plugin's library lets out."""
    task = asyncio.current_task()
    return task is not None and task.cancelling() > 0
