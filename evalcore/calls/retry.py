"""One call, from its first try to its last: the limiter, the deadline, timing, back-off and giving up."""

import asyncio
import math
import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from evalcore.calls.health import Health
from evalcore.calls.limiter import Limiter
from evalcore.calls.trace import TryTrace
from evalcore.errors import CallError, Fault, describe
from evalcore.secrets import redact
from evalcore.settings import Settings

T = TypeVar("T")

_MAY_PASS = (Fault.VENDOR, Fault.TIMEOUT, Fault.NETWORK)
_MOST_RATE_RETRIES = 30
_PROBE_PAUSES = (0, 2, 4, 8)  # in back-offs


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


@dataclass(frozen=True)
class Request(Generic[T]):
    kind: str
    text: str  # what was asked, for a probe's record
    timeout_s: float
    send: Callable[[TryTrace], Awaitable[T]]
    cost: Callable[[T], float | None]

    async def attempt(self, timeout_s: float) -> Outcome[T]:
        outcome, wire, start = Outcome[T](started_at=time.time()), TryTrace(), time.perf_counter()
        try:
            async with asyncio.timeout(timeout_s):
                value = await self.send(wire)
            outcome.value, outcome.cost_usd = value, self.cost(value)
        except CallError as error:
            error.args = (redact(str(error)),)
            outcome.error, outcome.cost_usd = error, error.cost_usd
        except TimeoutError:
            outcome.error = CallError(Fault.TIMEOUT, f"no reply within {timeout_s:g} s")
        except Exception as error:
            outcome.error = CallError(Fault.PLUGIN, redact(describe(error)))
        # Where the wire was used, only the wait for the network counts, and none of our own work.
        waited_s = wire.waited_s if wire.waited_s is not None else time.perf_counter() - start
        outcome.latency_ms, outcome.raw = 1000 * waited_s, wire.raw
        return outcome


@dataclass
class Service:
    """A vendor or a model, as one run calls it. `check` raises once no more tries may start."""

    settings: Settings
    health: Health
    limiter: Limiter
    rps: float | None
    check: Callable[[], None]
    record_probe: Callable[[Request[Any], Outcome[Any]], None] | None  # without it, no probe is sent
    probes: dict[str, Request[Any]] = field(default_factory=dict)  # by kind

    async def call(self, request: Request[T]) -> Outcome[T]:
        """Try until a reply comes or trying is pointless."""
        faults: list[Fault] = []
        failed_at = billed_usd = 0.0
        while True:
            was_up = bool(failed_at) and self.health.worked_since(request.kind, failed_at)
            outcome = await self._try(request, request.timeout_s)
            outcome.retries = len(faults)
            if outcome.cost_usd is not None:
                billed_usd = outcome.cost_usd = outcome.cost_usd + billed_usd
            if not (error := outcome.error) or error.fault == Fault.PAGE or self.health.stopped:
                return outcome
            faults.append(error.fault)
            if error.fault == Fault.RATE:  # the limiter does the waiting
                if faults.count(Fault.RATE) > _MOST_RATE_RETRIES:
                    return outcome
                continue
            failed_at = failed_at or time.monotonic()
            if error.fault not in _MAY_PASS:
                await self._after_refusal(request.kind, error)
                return outcome
            failures = len(faults) - faults.count(Fault.RATE)
            spent = failures > self.settings.retries or faults.count(Fault.TIMEOUT) > 1
            if spent and (was_up or not self.record_probe):
                return outcome
            backoff_s = self.settings.backoff_s * 2 ** (failures - 1) * random.uniform(0.5, 1)
            await asyncio.sleep(min(max(backoff_s, error.retry_after_s or 0), 60))
            if failures >= self.settings.retries or error.fault == Fault.TIMEOUT:
                await self._confirm(request.kind, error, failed_at)  # the last try comes while it is up
            if self.health.stopped:
                return outcome

    async def _try(self, request: Request[T], timeout_s: float) -> Outcome[T]:
        await self.limiter.wait(self.rps, self.check)
        sent_at = time.monotonic()
        outcome = await request.attempt(timeout_s)
        if not (error := outcome.error) or error.fault == Fault.PAGE:
            self.limiter.accepted()
            self.health.worked(request.kind, sent_at)
        elif error.fault == Fault.CREDIT or (
            error.fault == Fault.RATE and not self.limiter.refused(sent_at, error.retry_after_s)
        ):
            self.health.stop(error)
        return outcome

    async def _after_refusal(self, kind: str, error: CallError) -> None:
        """Is it this request that is refused, or every one? A firewall can answer one query with a 403."""
        failed_at = time.monotonic()
        proven = self.health.worked_since(kind, -math.inf)
        if error.fault == Fault.ACCESS or self.health.failed(kind) > 1 + proven:  # one or two are bad queries
            await self._confirm(kind, error, failed_at)
        elif self.record_probe:  # other calls may be about to show that every one is
            await asyncio.sleep(self.settings.backoff_s * (1 if proven else 4))
            async with self.health.probing:
                pass

    async def _confirm(self, kind: str, error: CallError, failed_at: float) -> None:
        if not (record := self.record_probe):
            return

        async def probe() -> CallError | None:
            request = self.probes[kind]
            # A short deadline, because the other vendors are waiting for this one.
            outcome = await self._try(request, max(request.timeout_s / 3, min(request.timeout_s, 5)))
            record(request, outcome)
            return None if outcome.error and outcome.error.fault == Fault.PAGE else outcome.error

        await self.health.confirm(
            kind, error, failed_at, probe, [n * self.settings.backoff_s for n in _PROBE_PAUSES]
        )
