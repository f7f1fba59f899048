"""What a run learns of a user's own agent: whether it searches through us, and what its models cost."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from evalcore.calls import policy
from evalcore.calls.service import Service, StopFlag
from evalcore.calls.unpriced import UNSEEN_MODEL
from evalcore.gateway.environment import line_to_change, passes_a_provider_key
from evalcore.gateway.solver import ProgramSolver

_POLL_S = 0.02
_IDLE_S = 0.5  # longer than the gap between the starts of two trials


class Headcount:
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
        self.jobs = Headcount()
        self.undecided_jobs = Headcount()  # of those, the ones that wait to learn more of their agent

    @property
    def is_idle(self) -> bool:
        return self.jobs.count == self.undecided_jobs.count


class OwnAgent:
    """A trial with no search may be a model that knew the answer, or an agent that went round us.

    So it is held back until some trial searches, and is left unscored if none of the first ones does.
    Under a ceiling, only a few trials may run before its model's cost is seen to be counted.
    """

    def __init__(
        self,
        solver: ProgramSolver,
        api_key_variables: set[str],
        activity: RunActivity,
        run_stop: StopFlag,
        *,
        has_ceiling: bool,
    ) -> None:
        self.solver = solver
        self.api_key_variables = api_key_variables  # of the sweep's services, which the agent must not get
        self.has_provider_key = solver.has_model and passes_a_provider_key(solver.env, solver.command())
        self.is_counted = not solver.has_model  # true once any trial's model cost is known
        self.under_way = Headcount()  # its trials, also those that wait to learn whether it searches
        self._has_ceiling = has_ceiling
        self._uncounted_trials = 0
        self.stop = StopFlag()
        self.run_stop = run_stop
        self.models: list[Service] = []
        self.running = Headcount()
        self.has_searched = False
        self.uses_gateway_models = False
        self._undecided = Headcount()
        self._activity = activity

    @property
    def is_in_doubt(self) -> bool:
        """Whether no more of its trials should start for now."""
        return not self.has_searched and self._undecided.count >= policy.TRIALS_WITHOUT_A_SEARCH_TO_STOP

    @property
    def awaits_a_cost(self) -> bool:
        """Whether as many trials have started as may go uncounted."""
        if not self._has_ceiling or self.is_counted:
            return False
        return self._uncounted_trials + self.under_way.count >= policy.UNCOUNTED_TRIALS_TO_STOP

    async def wait_for_a_cost(self) -> None:
        while self.awaits_a_cost and not (self.stop.reason or self.run_stop.reason):
            with self._activity.undecided_jobs.counting():
                await asyncio.sleep(_POLL_S)

    def note_uncounted_trial(self) -> None:
        self._uncounted_trials += 1
        if self._has_ceiling and self._uncounted_trials >= policy.UNCOUNTED_TRIALS_TO_STOP:
            self.stop.set_and_tell(f"Stopped the solver {self.solver.name}. {UNSEEN_MODEL.explanation}")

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
        self.stop.set_and_tell("\n".join(lines))
