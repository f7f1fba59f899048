"""One call, from its first try to its last. `policy.py` decides each step, and this file takes it."""

import asyncio
import logging
import math
import random
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, TypeAlias, TypeVar

from evalcore.calls import policy
from evalcore.calls.error_text import readable
from evalcore.calls.limits import InFlightLimit, Limiter
from evalcore.calls.policy import Action, ServiceState
from evalcore.calls.request import CallOutcome, Request, Stopped, TryResult, try_once
from evalcore.calls.spending import CostHistory, Spending
from evalcore.calls.unpriced import Unpriced
from evalcore.errors import CallError, Fault
from evalcore.records import CallKind
from evalcore.settings import Settings
from evalcore.text import duration

_POLL_S = 0.02

log = logging.getLogger("evalcore")

T = TypeVar("T")

WhileWaiting: TypeAlias = Callable[[], AbstractAsyncContextManager[object]]
"""Entered while a call waits for its service, so that another trial can run meanwhile."""


class StopFlag:
    """Set once, with the reason, when a run, a service or a plugin may do no more."""

    def __init__(self, name: str = "", parent: "StopFlag | None" = None) -> None:
        self.name = name
        self._parent = parent
        self._reason: str | None = None

    @property
    def reason(self) -> str | None:
        if self._reason is None and self._parent:
            return self._parent.reason
        return self._reason

    def set(self, reason: str) -> None:
        self._reason = self._reason or reason

    def set_for(self, error: CallError) -> None:
        """Stop because of a failure, and tell the user what to do about it."""
        self.set_and_tell(f"Stopped {self.name}: {one_line(error)}. {policy.advice(error.fault)}")

    def set_and_tell(self, reason: str) -> None:
        if self._reason is None:
            self._reason = reason
            log.warning("%s", reason)

    def check(self) -> None:
        if reason := self.reason:
            raise Stopped(reason)

    async def sleep(self, seconds: float) -> None:
        """Sleep, but raise `Stopped` as soon as the flag is set."""
        ends_at = monotonic() + seconds
        while monotonic() < ends_at:
            self.check()
            await asyncio.sleep(min(ends_at - monotonic(), 0.1))
        self.check()


class Health:
    """Whether a service is up, found out from other calls' replies or from a probe.

    Each kind of call has its own, because search can be down while fetch works.
    """

    def __init__(self, kind: str, settings: Settings, stop: StopFlag) -> None:
        self.tries_under_way = 0
        self._kind = kind
        self._settings = settings
        self._stop = stop
        self._good_request_sent_at = -math.inf
        self._last_down_at = -math.inf
        self._bad_replies_in_a_row = 0
        self._not_probing = asyncio.Event()
        self._not_probing.set()

    @property
    def state(self) -> ServiceState:
        has_worked = self._good_request_sent_at > -math.inf
        return ServiceState(self._kind, has_worked, self._bad_replies_in_a_row)

    @property
    def is_paused(self) -> bool:
        return not self._not_probing.is_set()

    def note_good_reply(self, sent_at: float) -> None:
        self._good_request_sent_at = max(self._good_request_sent_at, sent_at)
        self._bad_replies_in_a_row = 0

    def note_bad_reply(self) -> None:
        self._bad_replies_in_a_row += 1

    def was_down_since(self, moment: float) -> bool:
        return self._last_down_at >= moment

    async def wait_while_paused(self) -> None:
        await self._not_probing.wait()

    async def confirm(self, fault: Fault, probe: Callable[[], Awaitable[CallError | None]]) -> None:
        """Return once a request sent from now on has been answered well, or raise `Stopped`."""
        since = monotonic()
        patience_ends_at = since + policy.patience_s(self._settings)
        while self._good_request_sent_at < since:
            self._stop.check()
            if self.is_paused:
                await self.wait_while_paused()
            elif policy.probes_at_once(fault, self.state):
                await self._probe_until_up(probe)
            elif self.tries_under_way or monotonic() < patience_ends_at:
                await asyncio.sleep(_POLL_S)
            elif policy.stands_without_a_probe(fault, self.state):
                return
            else:
                await self._probe_until_up(probe)

    async def _probe_until_up(self, probe: Callable[[], Awaitable[CallError | None]]) -> None:
        self._not_probing.clear()
        began_at = monotonic()
        has_warned = False
        try:
            while error := await probe():
                self._last_down_at = monotonic()
                down_for_s = self._last_down_at - began_at
                self._stop_unless_worth_waiting(error, down_for_s)
                if (
                    self.state.has_worked
                    and not has_warned
                    and down_for_s > policy.patience_s(self._settings)
                ):
                    has_warned = True
                    self._warn_of_outage(error)
                await self._stop.sleep(policy.probe_gap_s(error.fault, down_for_s, self._settings))
        finally:
            self._not_probing.set()
        if has_warned:
            log.warning("%s is back after %s.", self._stop.name, duration(monotonic() - began_at))

    def _stop_unless_worth_waiting(self, error: CallError, down_for_s: float) -> None:
        action = policy.after_failed_probe(error.fault, self.state, down_for_s, self._settings)
        if action is Action.GIVE_UP:
            raise Stopped(f"{self._stop.name}: {one_line(error)}. {policy.advice(error.fault)}")
        if action is Action.STOP:
            self._stop.set_for(error)
        self._stop.check()

    def _warn_of_outage(self, error: CallError) -> None:
        log.warning(
            "%s seems to be down: %s. It is waited for, up to %s (max_outage_s), while the rest goes on.",
            self._stop.name,
            one_line(error),
            duration(self._settings.max_outage_s),
        )


def one_line(error: Exception) -> str:
    return readable(str(error))


@dataclass(frozen=True)
class RunContext:
    """What all the services of one process share."""

    settings: Settings
    spending: Spending = field(default_factory=Spending)
    stop: StopFlag = field(default_factory=StopFlag)
    rate_share: float = 1  # this process's part of each rate limit
    # A probe is paid for, so none is sent where it cannot be recorded. Bad replies then stand as they are.
    record_probe: Callable[[Request[Any], CallOutcome[Any]], None] | None = None


class Service:
    """A vendor or a model, as one run calls it."""

    def __init__(self, name: str, rps: float | None, limiter: Limiter, context: RunContext) -> None:
        self.name = name
        self.stop = StopFlag(name, parent=context.stop)
        self._rps = rps * context.rate_share if rps else None
        self._limiter = limiter
        self._in_flight = InFlightLimit()
        self._context = context
        self._health: dict[CallKind, Health] = {}
        self._costs: dict[CallKind, CostHistory] = {}

    @property
    def is_paused(self) -> bool:
        return any(health.is_paused for health in self._health.values())

    def probe_request(self, kind: CallKind) -> Request[Any]:
        """A request that this service answers well whenever it is up."""
        raise NotImplementedError

    def unpriced(self, kind: CallKind) -> Unpriced:
        """What to say of this service if a call of this kind has no price."""
        raise NotImplementedError

    async def send(self, request: Request[T], while_waiting: WhileWaiting = nullcontext) -> CallOutcome[T]:
        """Raises `Stopped` only if nothing was sent, since whatever was sent must be recorded."""
        if request.kind not in self._health:
            self._health[request.kind] = Health(request.kind, self._context.settings, self.stop)
            self._costs[request.kind] = CostHistory()
        outcome = CallOutcome[T](request.deadline_s)
        try:
            await self._try_until_settled(request, outcome, while_waiting)
        except Stopped as stopped:
            if not outcome.tries:
                raise
            outcome.stopped = stopped
            outcome.value = None
        else:
            if outcome.error and outcome.value is not None:
                outcome.accept_empty_reply()
        return outcome

    async def _try_until_settled(
        self, request: Request[T], outcome: CallOutcome[T], while_waiting: WhileWaiting
    ) -> None:
        health = self._health[request.kind]
        faults: list[Fault] = []
        outages = 0
        while True:
            if health.is_paused:
                async with while_waiting():
                    await health.wait_while_paused()
            began_at = monotonic()
            result = await self._try(request, outcome)
            error = result.bad_reply
            if error is None:
                return

            faults.append(policy.counted_as(error.fault, result.was_queued, self._context.settings))
            action = self._next_action(request.kind, faults, error)
            if faults[-1] == Fault.RATE:  # the limits do the waiting
                continue
            if action is Action.CONFIRM or policy.probes_at_once(error.fault, health.state):
                await self._confirm(request.kind, error.fault, while_waiting)

            if health.was_down_since(began_at):
                faults.clear()
                outages += 1
                if outages >= policy.MOST_OUTAGES_IN_A_CALL:
                    raise Stopped(f"{self.name}, which keeps going down: {one_line(error)}")
            elif action is Action.CONFIRM:
                return
            else:
                settings = self._context.settings
                await self.stop.sleep(
                    policy.backoff_s(len(faults), error.retry_after_s, random.random(), settings)
                )

    def _next_action(self, kind: CallKind, faults: list[Fault], error: CallError) -> Action:
        action = policy.after_bad_reply(kind, faults, self._context.settings.retries)
        if action is Action.GIVE_UP:
            raise Stopped(f"{self.name}: {one_line(error)}")
        if action is Action.STOP:
            self.stop.set_for(error)
        self.stop.check()
        return action

    async def _confirm(self, kind: CallKind, fault: Fault, while_waiting: WhileWaiting) -> None:
        record_probe = self._context.record_probe
        if record_probe is None:
            return

        async def probe() -> CallError | None:
            request = self.probe_request(kind)
            outcome = CallOutcome[Any](request.deadline_s)
            result = await self._try(request, outcome)
            record_probe(request, outcome)
            return result.bad_reply

        async with while_waiting():
            await self._health[kind].confirm(fault, probe)

    async def _try(self, request: Request[T], outcome: CallOutcome[T]) -> TryResult[T]:
        """Add one try to the outcome, and learn from it how the service is."""
        health = self._health[request.kind]
        health.tries_under_way += 1
        try:
            async with self._in_flight.turn() as turn:
                result, sent_at = await self._send_within_limits(request)
        finally:
            health.tries_under_way -= 1
        self._account(request, result, outcome)

        error = result.bad_reply
        if error is None:
            self._limiter.accepted()
            self._in_flight.note_reply(result.latency_ms / 1000 / request.deadline_s)
            health.note_good_reply(sent_at)
        elif error.fault == Fault.RATE:
            if not self._limiter.slow_down(sent_at, error.retry_after_s):
                self.stop.set_for(error)
        elif error.fault == Fault.TIMEOUT and request.kind == "chat" and self._in_flight.note_timeout(turn):
            result.was_queued = True
        else:
            health.note_bad_reply()
        return result

    async def _send_within_limits(self, request: Request[T]) -> tuple[TryResult[T], float]:
        """One try, under the ceiling and the rate limit, and when it was sent."""
        self.stop.check()
        spending = self._context.spending
        reservation = None
        if spending.left_usd is not None:
            listed_usd = request.listed_usd()
            if listed_usd is None and not self.unpriced(request.kind).reports_cost:
                self._stop_as_uncountable(request.kind)
                self.stop.check()
            reservation = await spending.reserve(self._costs[request.kind], listed_usd)
        try:
            await self._limiter.wait(self._rps, self.stop.check)
            sent_at = monotonic()
            result = await try_once(request)
        except BaseException:
            spending.release(reservation, worked=False, cost_usd=0)
            raise
        spending.release(reservation, worked=result.error is None, cost_usd=result.cost_usd)
        return result, sent_at

    def _account(self, request: Request[T], result: TryResult[T], outcome: CallOutcome[T]) -> None:
        """Count a try against the ceiling. If its bill is not known, it is possibly billed an estimate."""
        history = self._costs[request.kind]
        spending = self._context.spending
        is_unseen = result.cost_usd == 0 and policy.may_have_been_billed(result.fault, result.trace.status)
        if result.cost_usd is not None and not is_unseen:
            history.note_cost(result.cost_usd)
            outcome.add(result)
            spending.charge(result.cost_usd)
            return

        estimated_usd = None if result.value is None else request.estimated_usd(result.value)
        if estimated_usd is not None:
            history.note_cost(estimated_usd)
        else:
            if result.error is None and spending.left_usd is not None:
                self._stop_as_uncountable(request.kind)
            estimated_usd = history.mean_usd or request.listed_usd()
        possibly_billed = bool(estimated_usd) or (is_unseen and estimated_usd is None)
        outcome.add(result, possibly_billed=possibly_billed, possible_cost_usd=estimated_usd)
        spending.charge(estimated_usd)

    def _stop_as_uncountable(self, kind: CallKind) -> None:
        self.stop.set_and_tell(f"Stopped {self.name}. {self.unpriced(kind).explanation}")
