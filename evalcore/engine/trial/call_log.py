"""Recording calls as they return, and playing back those that an unfinished trial has already paid for."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import Any, cast

from pydantic_core import to_json

from evalcore.calls.caller import Caller
from evalcore.calls.retry import Outcome, Request
from evalcore.contracts.model import Model
from evalcore.engine.pacer import Pacer
from evalcore.errors import CallError, Fault
from evalcore.records import Call, CallKind, Completion, Message, Trial, Verdict
from evalcore.store.history import pack
from evalcore.store.reader import CallRow, Records
from evalcore.store.writer import Writer

Listener = Callable[[Call | CallRow | Trial | Verdict], None]


class Recorder:
    """Where a run's records go."""

    def __init__(
        self, records: Records, writer: Writer, pacer: Pacer, trials: Collection[str], listener: Listener
    ) -> None:
        self.records, self.pacer = records, pacer
        self.new_id = writer.new_id
        self._writer, self._listener = writer, listener
        self._paid: defaultdict[tuple[str, str | None], list[str]] = defaultdict(list)
        for row in records.calls.values():
            # Other failures cost nothing and may have passed, so they are tried again.
            if row.trial in trials and row.fault in (None, Fault.PAGE):
                self._paid[row.trial, row.verdict].append(row.id)

    def write(self, record: Call | Trial | Verdict) -> None:
        self._writer.append(record)
        self._listener(record)

    def probe(self, request: Request[Any], outcome: Outcome[Any]) -> None:
        """A probe belongs to no trial, but it is paid for."""
        self.tape("probe").record(cast(CallKind, request.kind), "", outcome, request={"probe": request.text})

    def tape(self, trial: str, verdict: str | None = None) -> "CallLog":
        return CallLog(self, trial, verdict, self.records.read_calls(self._paid.pop((trial, verdict), ())))


class CallLog:
    """The calls of one trial, or of one verdict."""

    def __init__(self, recorder: Recorder, trial: str, verdict: str | None, earlier: list[Call]) -> None:
        self._recorder, self._trial, self._verdict, self._earlier = recorder, trial, verdict, earlier
        self._conversation: list[Message] = []
        self.calls: list[Call] = []
        self.replayed = False

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(call.id for call in self.calls)

    def replay(self, digest: str) -> Call | None:
        call = next((call for call in self._earlier if call.digest == digest), None)
        if call:
            self._earlier.remove(call)
            self.calls.append(call)
            self.replayed = True
        return call

    def record(self, kind: CallKind, digest: str, outcome: Outcome[Any], **fields: Any) -> Call:
        call = Call(
            id=self._recorder.new_id(),
            trial=self._trial,
            verdict=self._verdict,
            kind=kind,
            digest=digest,
            started_at=outcome.started_at,
            latency_ms=round(outcome.latency_ms, 3),
            lag_ms=round(self._recorder.pacer.lag_ms, 1),
            retries=outcome.retries,
            cost_usd=outcome.cost_usd,
            fault=outcome.error.fault if outcome.error else None,
            error=str(outcome.error or ""),
            **fields,
        )
        self._recorder.write(call)
        self.calls.append(call)
        return call

    async def chat(
        self,
        caller: Caller,
        model: Model,
        messages: Sequence[Message],
        tools: Sequence[dict[str, Any]] = (),
        *,
        check: Callable[[Message], None] = lambda message: None,
    ) -> Message:
        """The model's reply, or a `CallError`. A reply that `check` refuses is recorded as failed."""
        digest = request_digest(messages, tools)
        if not (call := self.replay(digest)):
            outcome = await caller.chat(model, messages, tools)
            try:
                if outcome.value:
                    check(outcome.value.message)
            except CallError as error:
                outcome.error = error
            finally:
                call = self.record_chat(digest, outcome, messages, tools)
            if outcome.error:
                raise outcome.error
        message = call.message or {}
        self._conversation = [*map(dict, messages), message]
        return dict(message)

    def record_chat(
        self,
        digest: str,
        outcome: Outcome[Completion],
        messages: Sequence[Message],
        tools: Sequence[dict[str, Any]] = (),
    ) -> Call:
        request = pack(messages, self._conversation, self.calls)
        request["tools"] = [tool.get("function", tool).get("name") for tool in tools]
        self._conversation = [*map(dict, messages)]
        if not (reply := outcome.value):
            return self.record("chat", digest, outcome, request=request)
        fields = {"message": reply.message, "usage": reply.usage, "finish_reason": reply.finish_reason}
        if outcome.error:
            self._conversation.append(reply.message)
        return self.record("chat", digest, outcome, request=request, **fields)


def request_digest(*parts: object) -> str:
    return hashlib.sha256(to_json(parts, fallback=str)).hexdigest()[:24]
