"""A user's own agent: its episode, which the gateway serves, and what the run learns of it."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from time import monotonic
from typing import Any

from evalcore.calls import policy
from evalcore.calls.model import ModelRequest
from evalcore.calls.request import CallOutcome, Stopped, TryResult
from evalcore.calls.service import Service, StopFlag
from evalcore.calls.unpriced import UNSEEN_MODEL
from evalcore.engine.episode import LiveEpisode
from evalcore.engine.recorder import request_digest
from evalcore.errors import CallError, Fault
from evalcore.gateway.solver import ProgramSolver
from evalcore.plan.agent_files import WRITTEN_FILES, EditWatch, Stamps
from evalcore.plan.jobs import Job
from evalcore.records import Call, Message
from evalcore.secrets import redact_message
from evalcore.text import encodable

_POLL_S = 0.02
_IDLE_S = 0.5  # longer than the gap between the starts of two trials
_HOW_TO_REACH_US = (
    "If its vendor is at a host of your own, name that, as in solver.hosts.tavily=HOST. A client that "
    "ignores HTTPS_PROXY, as aiohttp and Node 20's fetch do, needs the address in TAVILY_BASE_URL or "
    "EXA_BASE_URL: docs/reference/your-agent.md has the line for each."
)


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
        self.has_provider_key = solver.has_model and solver.calls_a_provider_itself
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
        self.watch: EditWatch | None = None  # set before its first trial, unless it has a version
        self.looking = asyncio.Lock()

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
        lines.append(_HOW_TO_REACH_US)
        if not failure:
            lines.append("If it only chose not to search, add solver.must_search=false.")
        self.stop.set_and_tell("\n".join(lines))


class AgentEpisode(LiveEpisode):
    """Implements `gateway.trial.ServedEpisode`."""

    def __init__(self, agent: OwnAgent, job: Job, *episode_arguments: Any) -> None:
        super().__init__(job, *episode_arguments)
        self.cell_id = job.cell.entry.id
        self.backend = job.cell.vendors[0]
        self.asked_at: float | None = None  # when a copy of the agent was given the question
        self.budget = self.budget.for_own_agent(but=job.task.budget.keys() - set(job.cell.entry.pinned))
        self._agent = agent
        self._has_reported_cost = False

    async def run_agent(self) -> str:
        agent = self._agent
        while agent.awaits_a_cost:
            async with self._while_waiting():
                await agent.wait_for_a_cost()
            self._check_that_it_may_start()
        self._check_that_it_may_start()
        with agent.under_way.counting():
            try:
                async with self._taking_its_slot_back_last():
                    with agent.running.counting():
                        answer = await self._answer_of_the_unedited_agent()
            except CallError as failure:
                await self._check_that_it_searches(failure)
                raise
            await self._check_that_it_searches(None)
            self._settle_model_cost()
        return answer

    @property
    def api_key_variables(self) -> Iterable[str]:
        return self._agent.api_key_variables

    async def forward(self, request: ModelRequest) -> Call:
        if request.api.is_a_turn:
            self._use_budget("chat", is_allowed=self._used["chat"] <= self.budget.turns)  # with a last turn
        self._agent.uses_gateway_models = True
        if not self._agent.has_provider_key:
            self._agent.is_counted = True
        messages = request.history()
        digest = request_digest(request.api.path, request.body)
        call = self._log.replay_chat(digest, messages)
        if call is None:
            call = await self.calls_in_flight.run(self._forward(request, digest, messages))
        if call.finish_reason == "length":
            self.ran_out()
        return call

    def report_model_cost(self, usd: float) -> None:
        self._has_reported_cost = True
        self._agent.is_counted = True
        self._caller.charge(usd)
        self._log.record_chat("", _at_once(usd), [], model="reported by the agent")

    def record_warning(self, clause: str) -> None:
        clause = redact_message(encodable(clause))
        request = {"name": "warning", "text": clause}  # not as `shown`, which counts as what a model read
        self._log.record("tool", "", _at_once(0), request=request, warnings=(clause,))

    def record_standard_error(self, text: str) -> None:
        self._log.record("tool", "", _at_once(0), request={"name": "standard error"}, shown=text)

    def record_log(self, text: str) -> None:
        self._log.record("tool", "", _at_once(0), request={"name": "log", "text": text})

    def note_start(self) -> None:
        self._check_that_it_may_start()
        self.asked_at = time.time()

    def note_search(self) -> None:
        self._agent.has_searched = True

    def stop_agent(self, reason: str) -> None:
        self._agent.stop.set_and_tell(f"Stopped the solver {self._agent.solver.name}: {reason}.")
        self.leave_unscored(reason)

    def stop_vendor(self, reason: str) -> None:
        vendor = self._caller.vendor(self.backend)
        vendor.stop.set_and_tell(f"Stopped {vendor.name}: {reason}.")
        self.leave_unscored(reason)

    def leave_unscored(self, reason: str) -> None:
        self._leave_unscored(f"the solver {self._agent.solver.name}: {reason}", Stopped(reason))

    def check_running(self) -> None:
        if self._agent.run_stop.reason:
            self.leave_unscored(self._agent.run_stop.reason)
        if self.unscored_reason:
            raise Stopped(self.unscored_reason)

    async def _forward(self, request: ModelRequest, digest: str, messages: list[Message]) -> Call:
        service = self._caller.forwarding(request.model(self._agent.solver.model))
        if service not in self._agent.models:
            self._agent.models.append(service)
        outcome = await self._unless_stopped(service.forward(request, self._while_waiting))
        name = service.model.name
        call = self._log.record_chat(digest, outcome, messages, request.tools, model=name, raw=outcome.raw)
        may_recover = call.fault == Fault.REJECTED and not outcome.stopped  # say, with a shorter prompt
        if not may_recover:
            self._raise_if_unscored(service, call, outcome)
        return call

    @asynccontextmanager
    async def _taking_its_slot_back_last(self) -> AsyncIterator[None]:
        """A trial with a copy of a service must not wait for a slot, as those in line for it may hold all."""
        while_waiting = self._while_waiting
        async with AsyncExitStack() as given_up:

            @asynccontextmanager
            async def until_it_has_answered() -> AsyncIterator[None]:
                await given_up.enter_async_context(while_waiting())
                yield

            if self._agent.solver.program == "service":
                self._while_waiting = until_it_has_answered
            try:
                yield
            finally:
                self._while_waiting = while_waiting

    async def _answer_of_the_unedited_agent(self) -> str:
        """The trial is stamped with the conditions of the run's start, so after an edit it cannot stand."""
        solver, watch = self._agent.solver, self._agent.watch
        if watch is None:
            return await solver.solve(self)
        if not watch.latest:
            await self._check_its_files(watch)
        before = watch.latest
        try:
            answer = await solver.solve(self)
        except CallError:
            await self._check_its_files(watch)
            raise
        await self._check_its_files(watch, before)
        return answer

    async def _check_its_files(self, watch: EditWatch, before: Stamps | None = None) -> None:
        ended_at = monotonic()
        async with self._agent.looking:  # in a thread, so as not to delay the timing of a search
            note = await asyncio.to_thread(watch.look, before, ended_at)
        if note:
            self._log.record("tool", "", _at_once(0), request=note, search_key=WRITTEN_FILES)
        if watch.edited:
            self.stop_agent(
                f"the agent's {', '.join(watch.edited)} changed during the run. If you edited the agent, "
                "keep or undo the edit, and resume with redo=stale. If that is its output, or no part of it, "
                f"resume with {watch.files.override_to_ignore(watch.edited)}, which loses nothing"
            )
            self.check_running()

    def _check_that_it_may_start(self) -> None:
        if self._agent.stop.reason:
            self.leave_unscored("it was stopped before this trial began")
        self.check_running()

    def _settle_model_cost(self) -> None:
        """Where an agent's calls are seen to come through, and it has no other key, those are all."""
        agent = self._agent
        if self._has_reported_cost:
            return
        if not agent.solver.has_model:
            self.report_model_cost(0)
        elif agent.has_provider_key:
            self._log.record_chat("", _at_once(None), [], model="called with a key of the agent's own")
            agent.note_uncounted_trial()
        elif not agent.uses_gateway_models:
            agent.note_uncounted_trial()

    async def _check_that_it_searches(self, failure: CallError | None) -> None:
        agent = self._agent
        is_expected_to = agent.solver.must_search and "search" in self.abilities and self.budget.searches
        if agent.has_searched or self.unscored_reason or not is_expected_to:
            return
        async with self._while_waiting():
            if not await agent.ever_searches(failure):
                self.leave_unscored(str(failure or "the agent made no search through evalcore"))


def _at_once(cost_usd: float | None) -> CallOutcome[Any]:
    outcome = CallOutcome[Any]()
    outcome.add(TryResult[Any](started_at=time.time(), cost_usd=cost_usd))
    return outcome
