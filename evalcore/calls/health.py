"""Telling a service that is down from one that fails on some tasks."""

import logging
from time import monotonic

from evalcore.errors import CallError, Fault

RUN_OF_TASKS = 8  # this many tasks failing with no success between them is an outage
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
    """The state of one vendor, model or plugin during a run."""

    def __init__(self, name: str, patience_s: float) -> None:
        self.name = name
        self.stopped: str | None = None  # why
        self.worked_at: float | None = None
        self._patience_s = patience_s
        self._failing: dict[str, float] = {}  # when each task's call began, since the last success
        self._error: CallError | None = None

    def check(self) -> None:
        if self.stopped:
            raise Stopped(self.stopped)

    def worked_since(self, moment: float) -> bool:
        return self.worked_at is not None and self.worked_at > moment

    def worked(self) -> None:
        if not self.stopped:
            self.worked_at = monotonic()
            self._failing.clear()

    def failed(self, error: CallError, task: str, began_at: float) -> None:
        """Note a failed try of a call that began at the given time."""
        if error.fault in (Fault.ACCESS, Fault.CREDIT):
            self.stop(error)
        if self.worked_since(began_at):  # retries make failures end last; that is no run of failures
            return
        self._error = error
        self._failing.setdefault(task, began_at)
        lasted_s = monotonic() - min(self._failing.values())
        may_pass = error.fault in (Fault.VENDOR, Fault.TIMEOUT, Fault.NETWORK)
        many = len(self._failing) >= RUN_OF_TASKS and (lasted_s >= self._patience_s or not may_pass)
        hanging = len(self._failing) >= 2 and lasted_s >= 60 and error.fault == Fault.TIMEOUT
        if many or hanging:
            self.stop(error)

    def settle(self) -> None:
        """At the end of a run, when no success can come any more, decide whether it ended in an outage."""
        if not self._error:
            return
        # A service that rejects a query or two is at least up.
        enough = RUN_OF_TASKS if self.worked_at else 3 if self._error.fault == Fault.REJECTED else 1
        if len(self._failing) >= enough:
            self.stop(self._error)

    def stop(self, error: CallError) -> None:
        if not self.stopped:
            fix = _FIXES.get(error.fault, "It seems to be down; try again later.")
            self.stopped = f"Stopped {self.name}: {' '.join(str(error).split()).rstrip('.')}. {fix}"
            log.warning(self.stopped)
