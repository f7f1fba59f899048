"""Telling a service that is down from one that fails on some requests.

A failure is held against a request only if the service has answered another one since. Where none has
come by itself, a probe is sent.
"""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence

from evalcore.errors import CallError, Fault

_FIXES = {
    Fault.ACCESS: "Check its key, its plan and its base URL.",
    Fault.CREDIT: "Add credit to the account.",
    Fault.RATE: "Wait for the limit to reset, or set a lower `rps`.",
    Fault.NETWORK: "Check the network, the proxy and the base URL.",
    Fault.REJECTED: "Check its `params`.",
    Fault.UNREADABLE: "Choose a `judge.model` that follows the format.",
    Fault.PLUGIN: "Fix the plugin.",
}

log = logging.getLogger("evalcore")


class Stopped(Exception):
    """A call was not made, because its service or the whole run has stopped."""


class Health:
    """One vendor, model or plugin during a run. Each kind of call counts apart: search can be down alone."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.stopped: str | None = None  # why
        self._answered: dict[str, float] = {}  # when the latest request that succeeded was sent
        self._failures = Counter[str]()  # since then
        self.probing = asyncio.Lock()

    def worked(self, kind: str, sent_at: float) -> None:
        self._answered[kind] = max(sent_at, self._answered.get(kind, sent_at))
        self._failures[kind] = 0

    def worked_since(self, kind: str, moment: float) -> bool:
        return self._answered.get(kind, moment) > moment

    def failed(self, kind: str) -> int:
        """Note a failure, and return how many have come in a row."""
        self._failures[kind] += 1
        return self._failures[kind]

    async def confirm(
        self,
        kind: str,
        error: CallError,
        failed_at: float,
        probe: Callable[[], Awaitable[CallError | None]],
        pauses_s: Sequence[float],
    ) -> None:
        """Return once the service is known to have worked since a failure, or has been stopped."""
        async with self.probing:
            for pause_s in pauses_s:
                if self.stopped or self.worked_since(kind, failed_at):
                    return
                await asyncio.sleep(pause_s)
                if self.worked_since(kind, failed_at) or not (again := await probe()):
                    return
                if again.fault not in (Fault.VENDOR, Fault.NETWORK, Fault.RATE):  # waiting will not help
                    break
            if not self.worked_since(kind, failed_at):
                self.stop(error)

    def stop(self, error: CallError) -> None:
        if not self.stopped:
            fix = _FIXES.get(error.fault, "It seems to be down; try again later.")
            self.stopped = f"Stopped {self.name}: {' '.join(str(error).split()).rstrip('.:')}. {fix}"
            log.warning(self.stopped)
