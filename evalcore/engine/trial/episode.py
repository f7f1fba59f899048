"""What a solver is handed: the vendor and the model, within the budget and on the record."""

import time
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from evalcore.calls.caller import Caller
from evalcore.calls.health import Stopped
from evalcore.calls.models.lexical_client import pick
from evalcore.calls.retry import Outcome
from evalcore.engine.trial.call_log import CallLog, request_digest
from evalcore.errors import BudgetSpent, CallError, Fault
from evalcore.records import Call, CallKind, Completion, Message, Reply
from evalcore.resume.jobs import Job
from evalcore.secrets import redact
from evalcore.store.shown import show_answer, show_failure, show_hits
from evalcore.text import encodable


class LiveEpisode:
    """Implements `evalcore.Episode`."""

    def __init__(self, job: Job, caller: Caller, tape: CallLog) -> None:
        cell, task = job.cell, job.task
        self.question = task.question
        self.inputs = task.inputs
        self.budget = (
            cell.budget.model_copy(update=cell.entry.budget_for(task)) if task.budget else cell.budget
        )
        self.abilities = cell.backend.abilities()
        self.out_of_budget = False
        self.lost: str | None = None  # why the trial cannot be scored, even if the solver catches the error
        self._backend, self._model = cell.backend, cell.model
        self._caller, self._tape = caller, tape
        self._used = Counter[str]()

    def left(self, kind: str) -> int:
        if kind == "chat":
            return max(0, self.budget.turns - self._used[kind])
        if kind == "fetch":
            return self.budget.fetches - self._used[kind]
        return self.budget.searches - self._used["search"] - self._used["answer"]

    def ran_out(self) -> None:
        self.out_of_budget = True

    async def search(self, query: str) -> Call:
        return await self._vendor("search", {"query": encodable(query)})

    async def fetch(self, url: str, objective: str = "") -> Call:
        return await self._vendor("fetch", {"url": encodable(url), "objective": encodable(objective)})

    async def answer(self, question: str) -> Call:
        return await self._vendor("answer", {"query": encodable(question)})

    async def chat(self, messages: Sequence[Message], tools: Sequence[dict[str, Any]] = ()) -> Message:
        if self._model is None:
            raise TypeError("a solver that chats must set uses_model")
        self._spend("chat", self._used["chat"] < self.budget.turns + (not tools))
        if self._model.client == "lexical":
            return self._pick_sentence(messages)
        try:
            reply = await self._tape.chat(self._caller, self._model, messages, tools)
        except (CallError, Stopped) as error:
            self.lost = self._reason(self._model.name, error)
            raise
        if self._tape.calls[-1].finish_reason == "length":  # the model's own limit on output
            self.ran_out()
        return reply

    async def tool(self, name: str, run: Callable[..., Awaitable[str]], **arguments: Any) -> Call:
        request = {"name": name, "arguments": arguments}
        if call := self._tape.replay(digest := request_digest(ascii(request))):
            return call
        outcome = Outcome[str](started_at=time.time())
        try:
            shown = await run(**arguments)
        except CallError as error:
            outcome.error, shown = error, f"Error: {error}"
        outcome.latency_ms = 1000 * (time.time() - outcome.started_at)
        return self._tape.record("tool", digest, outcome, request=request, shown=redact(encodable(shown)))

    async def _vendor(self, kind: CallKind, request: dict[str, str]) -> Call:
        self._spend(kind, self.left(kind) > 0)
        if call := self._tape.replay(digest := request_digest(kind, request)):
            return call
        count = self._backend.count(self.budget.hits)
        text, objective = request.get("query") or request.get("url", ""), request.get("objective", "")
        try:
            outcome = await self._caller.vendor(self._backend, kind, text, count=count, objective=objective)
        except Stopped as error:
            self.lost = str(error)
            raise
        fields = self._fields(kind, outcome, count)
        call = self._tape.record(kind, digest, outcome, request=request, raw=outcome.raw, **fields)
        if outcome.error and outcome.error.fault.is_ours:
            self.lost = self._reason(self._backend.name, outcome.error)
            raise outcome.error
        if call.fault not in (None, Fault.PAGE) and (outage := self._caller.health(self._backend).stopped):
            self.lost = outage
            raise Stopped(outage)
        return call

    def _fields(self, kind: CallKind, outcome: Outcome[Reply], count: int) -> dict[str, Any]:
        """A reply under the budget's cuts, which are the same for every vendor."""
        if not (reply := outcome.value):
            return {"shown": show_failure(kind, outcome.error.fault if outcome.error else Fault.VENDOR)}
        chars = self.budget.page_chars if kind == "fetch" else self.budget.hit_chars
        if kind == "answer":
            shown = show_answer(reply.answer, self.budget.page_chars)
        else:
            shown = show_hits(reply.hits[:count], chars)
        return {
            "hits": reply.hits,
            "kept_hits": count,
            "kept_chars": chars,
            "answer": reply.answer,
            "shown": shown,
        }

    def _pick_sentence(self, messages: Sequence[Message]) -> Message:
        started_at = time.time()
        texts = [
            [call.answer] if call.answer else [hit.text for hit in call.seen] for call in self._tape.calls
        ]
        message = {"role": "assistant", "content": pick(self.question, [t for each in texts for t in each])}
        outcome = Outcome(Completion(message=message), started_at=started_at)
        outcome.latency_ms = 1000 * (time.time() - started_at)
        self._tape.record_chat(request_digest(messages), outcome, messages)
        return message

    def _spend(self, kind: str, allowed: bool) -> None:
        if not allowed:
            self.ran_out()
            raise BudgetSpent(kind)
        self._used[kind] += 1

    @staticmethod
    def _reason(service: str, error: Exception) -> str:
        return str(error) if isinstance(error, Stopped) else f"{service}: {error}"
