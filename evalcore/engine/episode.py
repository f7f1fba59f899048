"""What a solver is handed: the vendor and the model, within the budget and on the record."""

import time
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from copy import deepcopy
from functools import partial
from typing import Any, TypeVar

from evalcore.calls import policy
from evalcore.calls.caller import Caller
from evalcore.calls.model import ModelService
from evalcore.calls.models.client import ChatRequest
from evalcore.calls.request import CallOutcome, Stopped, TryResult
from evalcore.calls.service import Service, WhileWaiting
from evalcore.calls.shown import EXCLUDED_PAGE, NO_DOMAIN_LEFT
from evalcore.config.setups import Setup
from evalcore.contracts.backend import Backend
from evalcore.contracts.filters import Filters
from evalcore.engine.plugins import CallsInFlight
from evalcore.engine.recorder import CallLog, reply_of, request_digest
from evalcore.engine.searches import SharedSearches, VendorCall
from evalcore.engine.setups import ask_setup
from evalcore.errors import BudgetSpent, CallError, Fault
from evalcore.plan.filters import filters_for
from evalcore.plan.jobs import Job
from evalcore.plan.reuse import SearchKeys, can_share
from evalcore.records import Call, CallKind, Message
from evalcore.secrets import redact, redact_message
from evalcore.text import encodable

T = TypeVar("T")


class LiveEpisode:
    """Implements `evalcore.Episode`. It does not keep the task, so that it cannot give the gold away."""

    def __init__(
        self, job: Job, caller: Caller, searches: SharedSearches, log: CallLog, while_waiting: WhileWaiting
    ) -> None:
        cell, task = job.cell, job.task
        self.question = task.question
        self.inputs = task.inputs
        self.today = cell.started_on
        self.budget = (
            cell.budget.model_copy(update=cell.entry.budget_for(task)) if task.budget else cell.budget
        )
        self.filters = filters_for(cell, task)
        self.abilities = cell.backend.abilities()
        self.out_of_budget = False
        # Set by a failure that is not the vendor's. It holds even if the solver catches the error.
        self.unscored_reason: str | None = None
        self.unscored_by: Exception | None = None
        self.calls_in_flight = CallsInFlight()
        self._caller = caller
        self._backend = cell.backend
        self._model = caller.model(cell.model) if cell.model else None
        self._markers = cell.loader.markers
        self._searches = searches
        sharing = [vendor for vendor in cell.vendors if can_share(cell, vendor)]
        self._search_keys = {vendor.name: SearchKeys(cell, vendor, task, job.repeat) for vendor in sharing}
        self._log = log
        self._while_waiting = while_waiting
        self._used = Counter[str]()
        self._latest_tools: Sequence[dict[str, Any]] = ()

    def left(self, kind: str) -> int:
        if kind == "chat":
            return max(0, self.budget.turns - self._used["chat"])
        if kind == "fetch":
            return self.budget.fetches - self._used["fetch"]
        return self.budget.searches - self._used["search"] - self._used["answer"]

    def ran_out(self) -> None:
        self.out_of_budget = True

    async def search(self, query: str, *, filters: Filters | None = None, count: int | None = None) -> Call:
        if count is not None and count < 1:
            raise ValueError("a search's count must be at least 1")
        narrowed = self.filters.narrowed(Filters.model_validate(filters)) if filters else self.filters
        return await self._vendor_call("search", {"query": encodable(query)}, narrowed, count)

    async def fetch(self, url: str, objective: str = "") -> Call:
        request = {"url": encodable(url), "objective": encodable(objective)}
        return await self._vendor_call("fetch", request, None if self.filters.excludes(url) else self.filters)

    async def answer(self, question: str) -> Call:
        return await self._vendor_call("answer", {"query": encodable(question)}, self.filters)

    async def chat(self, messages: Sequence[Message], tools: Sequence[dict[str, Any]] = ()) -> Message:
        if self._model is None:
            raise TypeError("a solver that chats must set uses_model")
        allowed_turns = self.budget.turns
        if not tools:  # a last turn to answer in is always allowed
            allowed_turns += 1
        self._use_budget("chat", is_allowed=self._used["chat"] < allowed_turns)
        self._latest_tools = tools or self._latest_tools

        messages = deepcopy(list(messages))  # the solver may change its list while we wait
        digest = request_digest(messages, tools)
        call = self._log.replay_chat(digest, messages)
        if call is None:
            call = await self.calls_in_flight.run(self._ask_model(self._model, digest, messages, tools))
        if call.finish_reason == "length":  # the model's own limit on output
            self.ran_out()
        return reply_of(call)

    async def tool(self, name: str, run: Callable[..., Awaitable[str]], **arguments: Any) -> Call:
        request = {"name": name, "arguments": arguments}
        digest = request_digest(ascii(request))
        if call := self._log.replay(digest):
            return call
        result = TryResult[str](started_at=time.time())
        try:
            shown = await run(**arguments)
        except CallError as error:
            error.args = (redact_message(str(error)),)
            result.error = error
            shown = f"Error: {error}"
        result.latency_ms = 1000 * (time.time() - result.started_at)
        outcome = CallOutcome[str]()
        outcome.add(result)
        return self._log.record("tool", digest, outcome, request=request, shown=redact(encodable(shown)))

    async def _ask_model(
        self, model: ModelService, digest: str, messages: list[Message], tools: Sequence[dict[str, Any]]
    ) -> Call:
        # Some models refuse a history of tool calls unless the tools are listed again.
        is_last_turn = not tools and any(message.get("tool_calls") for message in messages)
        request = ChatRequest(
            messages,
            tools=self._latest_tools if is_last_turn else tools,
            may_call_tools=not (is_last_turn and self._latest_tools),
            question=self.question,
            earlier_calls=tuple(self._log.calls),
        )
        outcome = await self._unless_stopped(model.chat(request, self._while_waiting))
        call = self._log.record_chat(digest, outcome, messages, tools)
        self._raise_if_unscored(model, call, outcome)
        return call

    async def _vendor_call(
        self, kind: CallKind, request: dict[str, Any], filters: Filters | None, count: int | None = None
    ) -> Call:
        """`filters` is None where they leave nothing to ask for."""
        self._use_budget(kind, is_allowed=self.left(kind) > 0)
        if filters is None:
            return self._refuse(kind, request)

        def call_to(backend: Backend) -> VendorCall:
            return VendorCall(kind, request, filters, count, backend, self.budget, self._markers)

        own = call_to(self._backend)
        if not isinstance(self._backend, Setup):
            return await self._reply_to(own)
        combined = await ask_setup(self._backend, kind, lambda each: self._reply_to(call_to(each), each.name))
        return self._log.record_free(kind, request_digest(kind, own.request), **own.combined_fields(combined))

    async def _reply_to(self, vendor_call: VendorCall, member: str | None = None) -> Call:
        kind, request = vendor_call.query.kind, vendor_call.request
        digest = request_digest(kind, request, member) if member else request_digest(kind, request)
        keys = self._search_keys.get(vendor_call.backend.name)
        search_key = keys.next(kind, request, vendor_call.query.count) if keys else None
        if call := self._log.replay(digest):
            return call
        marks = {"digest": digest, "search_key": search_key, "member": member}
        return await self.calls_in_flight.run(self._reuse_or_ask(vendor_call, keys, marks))

    async def _reuse_or_ask(
        self, vendor_call: VendorCall, keys: SearchKeys | None, marks: dict[str, Any]
    ) -> Call:
        ask = partial(self._ask_vendor, vendor_call, marks)
        if keys is None:
            return await ask()
        call = await self._searches.find_or_buy(
            marks["search_key"], keys.vendor_key, ask, self._while_waiting
        )
        if call in self._log:
            return call
        return self._log.record_reuse(call, **marks, **vendor_call.reused_fields(call))

    async def _ask_vendor(self, vendor_call: VendorCall, marks: dict[str, Any]) -> Call:
        vendor = self._caller.vendor(vendor_call.backend)
        outcome = await self._unless_stopped(vendor.ask(vendor_call.query, self._while_waiting))
        call = self._log.record(
            vendor_call.query.kind, outcome=outcome, **marks, **vendor_call.fields(outcome)
        )
        self._raise_if_unscored(vendor, call, outcome)
        return call

    def _refuse(self, kind: CallKind, arguments: dict[str, Any]) -> Call:
        """It is recorded as a tool's call, since the vendor had no part in it."""
        error = CallError(Fault.REJECTED, "the filters exclude what was asked for")
        outcome = CallOutcome[str]()
        outcome.add(TryResult[str](started_at=time.time(), error=error))
        request = {"name": kind, "arguments": arguments}
        shown = EXCLUDED_PAGE if kind == "fetch" else NO_DOMAIN_LEFT
        return self._log.record("tool", request_digest(request), outcome, request=request, shown=shown)

    async def _unless_stopped(self, call: Awaitable[T]) -> T:
        try:
            return await call
        except Stopped as stopped:
            self._leave_unscored(str(stopped), stopped)
            raise

    def _raise_if_unscored(self, service: Service, call: Call, outcome: CallOutcome[Any]) -> None:
        if outcome.stopped:
            self._leave_unscored(str(outcome.stopped), outcome.stopped)
            raise outcome.stopped
        if outcome.error and policy.leaves_trial_unscored(call.kind, call.fault):
            self._leave_unscored(f"{service.name}: {outcome.error}", outcome.error)
            raise outcome.error

    def _leave_unscored(self, reason: str, error: Exception) -> None:
        if self.unscored_reason is None:
            self.unscored_reason = reason
            self.unscored_by = error

    def _use_budget(self, kind: str, *, is_allowed: bool) -> None:
        if not is_allowed:
            self.ran_out()
            raise BudgetSpent(kind)
        self._used[kind] += 1
