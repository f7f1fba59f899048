"""The calls of one trial or one verdict: recorded as they return, or replayed if they were paid for."""

import hashlib
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any, TypeAlias

from pydantic_core import to_json

from evalcore.calls.request import Outcome
from evalcore.records import Call, CallKind, Completion, Message
from evalcore.store.history import pack

WriteCall: TypeAlias = Callable[[CallKind, Outcome[Any], dict[str, Any]], Call]


class CallLog:
    def __init__(self, write_call: WriteCall, replayable: list[Call]) -> None:
        self.calls: list[Call] = []
        self.has_replayed = False
        self._write_call = write_call
        self._replayable = replayable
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

    def record(self, kind: CallKind, digest: str, outcome: Outcome[Any], **fields: Any) -> Call:
        call = self._write_call(kind, outcome, {"digest": digest, **fields})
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
        outcome: Outcome[Completion],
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


def reply_of(call: Call) -> Message:
    """A copy of a chat's reply, so that a plugin cannot edit the record."""
    return deepcopy(call.message or {})


def request_digest(*parts: object) -> str:
    """Changing this recipe would make unfinished trials pay again for their stored calls."""
    return hashlib.sha256(to_json(parts, fallback=str)).hexdigest()[:24]
