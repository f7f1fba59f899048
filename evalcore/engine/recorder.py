"""Where a run's records go, and which stored calls its trials may replay."""

import hashlib
import time
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any, TypeAlias

from pydantic_core import to_json

from evalcore.calls import policy
from evalcore.calls.request import CallOutcome, Request, as_stored
from evalcore.engine.pacer import Pacer
from evalcore.records import Call, CallKind, Completion, Message
from evalcore.store.history import pack
from evalcore.store.reader import Store
from evalcore.store.rows import Row, Stored
from evalcore.store.writer import Writer

Listener: TypeAlias = Callable[[Call | Row | Stored], None]
"""It is given each record as it is written. A call that a worker wrote comes as its row."""

NO_TRIAL = "probe"
"""Stands in place of a trial's key on a probe, which is paid for but belongs to no cell."""


class Recorder:
    def __init__(self, store: Store, writer: Writer, pacer: Pacer, listener: Listener) -> None:
        self.store = store
        self.new_id = writer.new_id
        self._writer = writer
        self._pacer = pacer
        self._listener = listener

    def write(self, record: Call | Stored) -> None:
        self._writer.append(record)
        self._listener(record)

    def probe(self, request: Request[Any], outcome: CallOutcome[Any]) -> None:
        self.write_call(request.kind, outcome, trial=NO_TRIAL, digest="", request={"probe": request.text})

    def write_call(self, kind: CallKind, outcome: CallOutcome[Any], **fields: Any) -> Call:
        last_try = outcome.tries[-1]
        call = Call(
            id=self.new_id(),
            kind=kind,
            started_at=last_try.started_at,
            latency_ms=last_try.latency_ms,
            lag_ms=round(self._pacer.lag_ms, 1),
            retries=len(outcome.tries) - 1,
            cost_usd=outcome.cost_usd,
            fault=outcome.error.fault if outcome.error else None,
            error=str(outcome.error or ""),
            deadline_s=outcome.deadline_s,
            sent=tuple(as_stored(sent, without_messages=kind == "chat") for sent in outcome.sent),
            tries=tuple(outcome.tries),
            **fields,
        )
        self.write(call)
        return call


class CallLog:
    """The calls of one trial or one verdict: recorded as they return, or replayed if they were paid for."""

    def __init__(self, recorder: Recorder, trial_key: str, verdict_key: str | None = None) -> None:
        self.calls: list[Call] = []
        self.has_replayed = False
        self._recorder = recorder
        self._owner = {"trial": trial_key, "verdict": verdict_key}
        self._replayable = _replayable_calls(recorder.store, trial_key, verdict_key)
        self._conversation: list[Message] = []  # the latest chat's messages, and its reply

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(call.id for call in self.calls)

    def replay(self, digest: str) -> Call | None:
        """The stored call with the same request, if there is one that has not been used yet."""
        for position, call in enumerate(self._replayable):
            if call.digest == digest:
                del self._replayable[position]
                self.calls.append(call)
                self.has_replayed = True
                return call
        return None

    def record(self, kind: CallKind, digest: str, outcome: CallOutcome[Any], **fields: Any) -> Call:
        call = self._recorder.write_call(kind, outcome, digest=digest, **self._owner, **fields)
        self.calls.append(call)
        return call

    def record_reuse(self, original: Call, **fields: Any) -> Call:
        """A copy that costs nothing. It is whole, since the original may be in another folder."""
        if original.original_started_at is None:  # otherwise it is a copy itself, and has these already
            fields["original_started_at"] = original.started_at
            fields["original_cost_usd"] = original.cost_usd
        unbilled = {"possibly_billed": False, "possible_cost_usd": None}
        fields |= {
            "id": self._recorder.new_id(),
            "reused_from": original.reused_from or original.id,
            "started_at": time.time(),
            "cost_usd": 0.0,
            "tries": tuple(each.model_copy(update=unbilled) for each in original.tries),
        }
        call = original.model_copy(update=fields | self._owner)
        self._recorder.write(call)
        self.calls.append(call)
        return call

    def replay_chat(self, digest: str, messages: Sequence[Message]) -> Call | None:
        call = self.replay(digest)
        if call:
            self._follow(messages, call)
        return call

    def record_chat(
        self,
        digest: str,
        outcome: CallOutcome[Completion],
        messages: Sequence[Message],
        tools: Sequence[dict[str, Any]] = (),
        *,
        model: str = "",
        raw: str | None = None,
    ) -> Call:
        """A user's own agent names its `model` in each call, and is replayed the `raw` reply."""
        request = pack(messages, self._conversation, self.calls)
        request["tools"] = [tool.get("function", tool).get("name") for tool in tools]
        if model:
            request["model"] = model
        fields: dict[str, Any] = {"request": request, "raw": raw}
        if reply := outcome.value:
            fields |= {"message": reply.message, "usage": reply.usage, "finish_reason": reply.finish_reason}
        call = self.record("chat", digest, outcome, **fields)
        self._follow(messages, call)
        return call

    def _follow(self, messages: Sequence[Message], call: Call) -> None:
        self._conversation = list(messages)
        if call.message:
            self._conversation.append(call.message)


def _replayable_calls(store: Store, trial_key: str, verdict_key: str | None) -> list[Call]:
    """What earlier runs paid for on behalf of this trial, or of this verdict."""
    was_finished = store.finished(trial_key) is not None
    ids = {}  # by search key where there is one, so that a search that was redone replaces the earlier
    for call in store.read_calls(store.call_ids(trial_key, verdict_key)):
        if policy.is_replayed(call.kind, call.fault, call.found_hits, trial_was_finished=was_finished):
            ids[call.search_key or call.id] = call.id
    return store.read_calls(ids.values())  # again, so that none refers to a call that is left out


def reply_of(call: Call) -> Message:
    """A copy of a chat's reply, so that a plugin cannot edit the record."""
    return deepcopy(call.message or {})


def request_digest(*parts: object) -> str:
    """Changing this recipe would make unfinished trials pay again for their stored calls."""
    return hashlib.sha256(to_json(parts, fallback=str)).hexdigest()[:24]
