"""The episode of a user's own agent, which the gateway serves."""

import time
from collections.abc import Iterable
from typing import Any

from evalcore.calls.caller import Caller
from evalcore.calls.model import ModelRequest
from evalcore.calls.request import Outcome, Stopped, TryResult
from evalcore.engine.trial.call_log import request_digest
from evalcore.engine.trial.episode import LiveEpisode
from evalcore.engine.trial.own_agent import OwnAgent
from evalcore.errors import CallError, Fault
from evalcore.records import Call, Message
from evalcore.secrets import redact_message
from evalcore.text import encodable


class AgentEpisode(LiveEpisode):
    """Implements `gateway.trial.ServedEpisode`."""

    def __init__(self, agent: OwnAgent, caller: Caller, *episode_arguments: Any) -> None:
        super().__init__(*episode_arguments)
        self._agent = agent
        self._caller = caller
        self._has_reported_cost = False

    async def run_agent(self) -> str:
        agent = self._agent
        while agent.awaits_a_cost:
            async with self._services.while_waiting():
                await agent.wait_for_a_cost()
            self._check_that_it_may_start()
        self._check_that_it_may_start()
        with agent.under_way.counting():
            try:
                with agent.running.counting():
                    answer = await agent.solver.solve(self)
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

    def note_search(self) -> None:
        self._agent.has_searched = True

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
        outcome = await self._unless_stopped(service.forward(request, self._services.while_waiting))
        name = service.model.name
        call = self._log.record_chat(digest, outcome, messages, request.tools, model=name, raw=outcome.raw)
        may_recover = call.fault == Fault.REJECTED and not outcome.stopped  # say, with a shorter prompt
        if not may_recover:
            self._raise_if_unscored(service, call, outcome)
        return call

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
        async with self._services.while_waiting():
            if not await agent.ever_searches(failure):
                self.leave_unscored(str(failure or "the agent made no search through evalcore"))


def _at_once(cost_usd: float | None) -> Outcome[Any]:
    outcome = Outcome[Any]()
    outcome.add(TryResult[Any](started_at=time.time(), cost_usd=cost_usd))
    return outcome
