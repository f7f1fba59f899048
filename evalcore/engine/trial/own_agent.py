"""What a run learns of a user's own agent: which models it calls, and whether it searches through us."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from evalcore.calls import policy
from evalcore.calls.health import StopFlag
from evalcore.calls.service import Service
from evalcore.contracts.backend import Backend
from evalcore.gateway.direct_calls import line_to_change
from evalcore.gateway.solver import ProgramSolver

_POLL_S = 0.02
_IDLE_S = 0.5  # longer than the gap between the starts of two trials

log = logging.getLogger("evalcore")


class Tally:
    """How many tasks are within a block."""

    def __init__(self) -> None:
        self.count = 0

    @contextmanager
    def counting(self) -> Iterator[None]:
        self.count += 1
        try:
            yield
        finally:
            self.count -= 1


class RunActivity:
    def __init__(self) -> None:
        self.jobs = Tally()
        self.undecided_jobs = Tally()  # of those, the ones that wait to learn whether their agent searches

    @property
    def is_idle(self) -> bool:
        return self.jobs.count == self.undecided_jobs.count


class OwnAgent:
    """A trial with no search may be a model that knew the answer, or an agent that went round us.

    So it is held back until some trial searches, and is left unscored if none of the first ones does.
    """

    def __init__(
        self, solver: ProgramSolver, backends: list[Backend], activity: RunActivity, run_stop: StopFlag
    ) -> None:
        self.solver = solver
        self.api_key_variables: set[str] = set()  # of the sweep's vendors, which the agent must not get
        for backend in backends:
            self.api_key_variables.update(*backend.keys())
        self.stop = StopFlag()
        self.run_stop = run_stop
        self.models: list[Service] = []
        self.running = Tally()
        self.has_searched = False
        self._undecided = Tally()
        self._activity = activity

    @property
    def is_in_doubt(self) -> bool:
        """Whether no more of its trials should start for now."""
        return not self.has_searched and self._undecided.count >= policy.TRIALS_WITHOUT_A_SEARCH_TO_STOP

    async def ever_searches(self, failure: Exception | None) -> bool:
        """Wait until that is known. `failure` is how the trial that asks ended."""
        busy_at = monotonic()
        with self._undecided.counting(), self._activity.undecided_jobs.counting():
            while not (self.has_searched or self.stop.reason or self.run_stop.reason):
                if not self._activity.is_idle:
                    busy_at = monotonic()
                has_had_its_chance = self.is_in_doubt and not self.running.count
                if has_had_its_chance or monotonic() - busy_at > _IDLE_S:
                    self._stop_for_want_of_a_search(failure)
                else:
                    await asyncio.sleep(_POLL_S)
        return self.has_searched

    def _stop_for_want_of_a_search(self, failure: Exception | None) -> None:
        lines = [f"Stopped the solver {self.solver.name}: its first trials made no search through evalcore."]
        if failure:
            lines.append(f"In one of them, {failure}")
            lines.append("If that does not explain it, the agent may be calling its vendor directly.")
        else:
            lines.append("The agent is probably calling its vendor directly.")
        lines.append(line_to_change(self.solver.files()))
        if not failure:
            lines.append("If it only chose not to search, add solver.must_search=false.")
        reason = "\n".join(lines)
        self.stop.set(reason)
        log.warning("%s", reason)
