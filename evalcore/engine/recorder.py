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
from evalcore.plan.planning import Plan
from evalcore.records import VENDOR_CALLS, Call, CallKind, Completion, Message
from evalcore.store.history import pack
from evalcore.store.manifest import CellEntry, changed_conditions
from evalcore.store.reader import Store
from evalcore.store.rows import Row, Stored
from evalcore.store.writer import Writer

Listener: TypeAlias = Callable[[Call | Row | Stored], None]
"""It is given each record as it is written. A call that a worker wrote comes as its row."""

NO_TRIAL = "probe"
"""Stands in place of a trial's key on a probe, which is paid for but belongs to no cell."""


class Recorder:
    def __init__(
        self, store: Store, writer: Writer, pacer: Pacer, listener: Listener, plan: Plan | None = None
    ) -> None:
        self.store = store
        self._known = plan.known_conditions(store.manifest) if plan else {}
        self._renewing_since = (
            time.time() - plan.settings.max_age_s if plan and plan.redo == "stale" else None
        )
        self.new_id = writer.new_id
        self._writer = writer
        self._pacer = pacer
        self._listener = listener

    def write(self, record: Call | Stored) -> None:
        self._writer.append(record)
        self._listener(record)

    def is_fresh(self, call: Call, cell: CellEntry) -> bool:
        """Whether the same request would still go to the same server, and is not to be renewed for age."""
        ids = [call.conditions] if call.conditions else []
        if self._renewing_since is not None:
            ids = ids or list(cell.assumed_conditions)
            is_old = (call.original_started_at or call.started_at) < self._renewing_since
            if is_old and call.kind != "chat":
                return False
        present = _conditions_of(call.kind, call.verdict, call.member, cell)
        return not (present and changed_conditions(ids, [present], self._known))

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

    def __init__(
        self, recorder: Recorder, cell: CellEntry | None, trial_key: str, verdict_key: str | None = None
    ) -> None:
        self.calls: list[Call] = []
        self.has_replayed = False
        self._ids: set[str] = set()  # with those of a setup's members, which are not among `calls`
        self._recorder = recorder
        self._owner = {"trial": trial_key, "verdict": verdict_key}
        self._cell = cell
        self._replayable = _replayable_calls(recorder, cell, trial_key, verdict_key) if cell else []
        self._conversation: list[Message] = []  # the latest chat's messages, and its reply

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(call.id for call in self.calls)

    def replay(self, digest: str) -> Call | None:
        """The stored call with the same request, if there is one that has not been used yet."""
        for position, call in enumerate(self._replayable):
            if call.digest == digest:
                del self._replayable[position]
                self.has_replayed = True
                return self._keep(call)
        return None

    def record(self, kind: CallKind, digest: str, outcome: CallOutcome[Any], **fields: Any) -> Call:
        return self._keep(
            self._recorder.write_call(kind, outcome, digest=digest, **self._marks(kind, fields), **fields)
        )

    def record_free(self, kind: CallKind, digest: str, **fields: Any) -> Call:
        """A call that others paid for."""
        call = Call(
            id=self._recorder.new_id(),
            kind=kind,
            digest=digest,
            cost_usd=0,
            **self._marks(kind, fields),
            **fields,
        )
        self._recorder.write(call)
        return self._keep(call)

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
        call = original.model_copy(update=fields | self._marks(original.kind, fields))
        self._recorder.write(call)
        return self._keep(call)

    def record_shared_chat(
        self, original_id: str, text: str, digest: str, messages: Sequence[Message]
    ) -> Call:
        """A judge's request that had been answered already."""
        return self.record_free(
            "chat",
            digest,
            started_at=time.time(),
            latency_ms=0,
            request=pack(messages, (), ()),
            message={"role": "assistant", "content": text},
            reused_from=original_id,
        )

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
        search_key: str | None = None,
    ) -> Call:
        """A user's own agent names its `model` in each call, and is replayed the `raw` reply."""
        request = pack(messages, self._conversation, self.calls)
        request["tools"] = [tool.get("function", tool).get("name") for tool in tools]
        if model:
            request["model"] = model
        fields: dict[str, Any] = {"request": request, "raw": raw, "search_key": search_key}
        if reply := outcome.value:
            fields |= {"message": reply.message, "usage": reply.usage, "finish_reason": reply.finish_reason}
        call = self.record("chat", digest, outcome, **fields)
        self._follow(messages, call)
        return call

    def __contains__(self, call: Call) -> bool:
        return call.id in self._ids

    def _keep(self, call: Call) -> Call:
        self._ids.add(call.id)
        if not call.member:
            self.calls.append(call)
        return call

    def _marks(self, kind: CallKind, fields: dict[str, Any]) -> dict[str, Any]:
        conditions = (
            _conditions_of(kind, self._owner["verdict"], fields.get("member"), self._cell)
            if self._cell
            else None
        )
        return self._owner | {"conditions": conditions}

    def _follow(self, messages: Sequence[Message], call: Call) -> None:
        self._conversation = list(messages)
        if call.message:
            self._conversation.append(call.message)


def _conditions_of(
    kind: CallKind, verdict_key: str | None, member: str | None, cell: CellEntry
) -> str | None:
    if kind in VENDOR_CALLS:
        return cell.conditions.get(f"vendor {member}" if member else "vendor")
    return cell.conditions.get("judge" if verdict_key else "model") if kind == "chat" else None


def _replayable_calls(
    recorder: Recorder, cell: CellEntry, trial_key: str, verdict_key: str | None
) -> list[Call]:
    """What earlier runs paid for on behalf of this trial, or of this verdict."""
    store = recorder.store
    was_finished = store.finished(trial_key) is not None
    ids = {}  # by search key where there is one, so that a search that was redone replaces the earlier
    for call in store.read_calls(store.call_ids(trial_key, verdict_key)):
        worked = policy.is_replayed(call.kind, call.fault, call.found_hits, trial_was_finished=was_finished)
        if worked and recorder.is_fresh(call, cell):
            ids[call.search_key or call.id] = call.id
    return store.read_calls(ids.values())  # again, so that none refers to a call that is left out


def reply_of(call: Call) -> Message:
    """A copy of a chat's reply, so that a plugin cannot edit the record."""
    return deepcopy(call.message or {})


def request_digest(*parts: object) -> str:
    """Changing this recipe would make unfinished trials pay again for their stored calls."""
    return hashlib.sha256(to_json(parts, fallback=str)).hexdigest()[:24]
