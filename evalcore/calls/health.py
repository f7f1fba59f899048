"""Whether one kind of call to a service is up, found out from other calls' replies or from a probe."""

import asyncio
import logging
import math
from collections.abc import Awaitable, Callable
from time import monotonic

from evalcore.calls import policy
from evalcore.calls.error_text import readable
from evalcore.calls.policy import Action, ServiceState
from evalcore.calls.request import Stopped
from evalcore.errors import CallError, Fault
from evalcore.settings import Settings
from evalcore.text import duration

_POLL_S = 0.02

log = logging.getLogger("evalcore")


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
    """Each kind of call has its own, because search can be down while fetch works."""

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
