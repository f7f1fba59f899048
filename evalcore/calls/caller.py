"""Every call goes through here: limits, retries, the deadline and timing exist once."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

from evalcore.calls import chat
from evalcore.calls.completions import model_wire, post_chat
from evalcore.calls.connections import Connections
from evalcore.calls.health import Health, Stopped
from evalcore.calls.limiter import Limiter
from evalcore.calls.prices import vendor_cost
from evalcore.calls.vendor import ask_vendor, vendor_wire
from evalcore.calls.wire import Wire
from evalcore.contracts.backend import Backend
from evalcore.contracts.model import Model
from evalcore.contracts.options import Options
from evalcore.errors import CallError, Fault, describe
from evalcore.identity import digest
from evalcore.keys import redact
from evalcore.records import Completion, Message, Reply
from evalcore.settings import Settings

T = TypeVar("T")

MOST_RATE_RETRIES = 30


@dataclass
class Outcome(Generic[T]):
    """A call's value or its error. The times are those of the last try."""

    value: T | None = None
    error: CallError | None = None
    raw: str | None = None
    cost_usd: float | None = 0.0
    started_at: float = 0.0
    latency_ms: float = 0.0
    retries: int = 0


@dataclass
class _Service:
    health: Health
    limiter: Limiter
    rps: float | None


class Caller:
    """`share` is this process's part of each rate limit."""

    def __init__(self, settings: Settings, share: float = 1) -> None:
        self._settings, self._share = settings, share
        self._connections = Connections()
        self._healths: dict[str, Health] = {}
        self._limiters: dict[tuple[object, ...], Limiter] = {}
        self._services: dict[int, tuple[Options, _Service]] = {}
        self.halted: str | None = None  # once set, no further try starts

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._connections.close()
        await chat.close()

    def health(self, of: Backend | Model) -> Health:
        return self._service(of).health

    def settle(self) -> None:
        for health in self._healths.values():
            health.settle()

    async def vendor(
        self, backend: Backend, kind: str, text: str, *, count: int = 8, objective: str = "", task: str = ""
    ) -> Outcome[Reply]:
        outcome = await self._persist(
            self._service(backend),
            task,
            backend.fetch_timeout_s if kind == "fetch" else backend.timeout_s,
            lambda: vendor_wire(self._connections, backend),
            lambda wire: ask_vendor(wire, backend, kind, text, count, objective),
        )
        if outcome.value:
            outcome.cost_usd = vendor_cost(backend, kind, count, outcome.value)
        return outcome

    async def chat(
        self, model: Model, messages: Sequence[Message], tools: Sequence[dict[str, Any]], *, task: str = ""
    ) -> Outcome[Completion]:
        def attempt(wire: Wire) -> Awaitable[Completion]:
            if model.client == "http":
                return post_chat(wire, model, messages, tools)
            return chat.complete(model, messages, tools)

        service = self._service(model)
        outcome = await self._persist(
            service, task, model.timeout_s, lambda: model_wire(self._connections, model), attempt
        )
        if outcome.value:
            outcome.cost_usd = outcome.value.cost_usd
        return outcome

    async def _persist(
        self,
        service: _Service,
        task: str,
        timeout_s: float,
        new_wire: Callable[[], Wire],
        attempt: Callable[[Wire], Awaitable[T]],
    ) -> Outcome[T]:
        """Try until a reply comes or trying is pointless. Raises `Stopped` if the service has stopped."""

        def check() -> None:
            if reason := self.halted or service.health.stopped:
                raise Stopped(reason)

        began_at, faults = 0.0, list[Fault]()
        while True:
            await service.limiter.wait(service.rps, check)
            sent_at = time.monotonic()
            began_at = began_at or sent_at
            outcome = await _try(timeout_s, new_wire, attempt)
            outcome.retries = len(faults)
            if (error := outcome.error) is None or error.fault == Fault.PAGE:
                service.limiter.accepted()
                service.health.worked()
                return outcome
            faults.append(error.fault)
            if error.fault != Fault.RATE:
                service.health.failed(error, task, began_at)
            elif not service.limiter.refused(sent_at, error.retry_after_s):
                service.health.stop(error)
            if service.health.stopped or (wait_s := self._wait_s(error, faults)) is None:
                return outcome
            await asyncio.sleep(wait_s)

    def _wait_s(self, error: CallError, faults: list[Fault]) -> float | None:
        """How long to back off after these faults, or None to give up."""
        if error.fault == Fault.RATE:  # the limiter does the waiting
            return 0 if faults.count(Fault.RATE) <= MOST_RATE_RETRIES else None
        failures = len(faults) - faults.count(Fault.RATE)
        may_pass = error.fault in (Fault.VENDOR, Fault.TIMEOUT, Fault.NETWORK)
        if not may_pass or failures > self._settings.retries or faults.count(Fault.TIMEOUT) > 1:
            return None
        backoff_s: float = self._settings.backoff_s * 2 ** (failures - 1) * random.uniform(0.5, 1)
        return min(max(backoff_s, error.retry_after_s or 0), 60)

    def _service(self, of: Backend | Model) -> _Service:
        if id(of) not in self._services:
            backoff_s = self._settings.backoff_s
            health = self._healths.setdefault(digest(of.essentials()), Health(of.name, 20 * backoff_s))
            limiter = self._limiters.setdefault(of.account(), Limiter(backoff_s))
            self._services[id(of)] = of, _Service(health, limiter, of.rps and of.rps * self._share)
        return self._services[id(of)][1]


async def _try(
    timeout_s: float, new_wire: Callable[[], Wire], attempt: Callable[[Wire], Awaitable[T]]
) -> Outcome[T]:
    outcome, wire = Outcome[T](), None
    outcome.started_at, start = time.time(), time.perf_counter()
    try:
        wire = new_wire()
        start = time.perf_counter()
        async with asyncio.timeout(timeout_s):
            outcome.value = await attempt(wire)
    except CallError as error:
        error.args = (redact(str(error)),)
        outcome.error, outcome.cost_usd = error, error.cost_usd
    except TimeoutError:
        outcome.error = CallError(Fault.TIMEOUT, f"no reply within {timeout_s:g} s")
    except Exception as error:
        outcome.error = CallError(Fault.PLUGIN, redact(describe(error)))
    # Where the wire was used, only the wait for the network counts, and none of our own work.
    waited_s = wire.waited_s if wire and wire.waited_s is not None else time.perf_counter() - start
    outcome.latency_ms, outcome.raw = 1000 * waited_s, wire.raw if wire else None
    return outcome
