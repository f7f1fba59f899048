"""Where a run's records go, and which stored calls its trials may replay."""

import time
from collections.abc import Callable
from typing import Any, TypeAlias

from evalcore.calls import policy
from evalcore.calls.request import Outcome, Request, as_stored
from evalcore.engine.pacer import Pacer
from evalcore.engine.trial.call_log import CallLog
from evalcore.records import Call, CallKind, Status, Trial, Verdict
from evalcore.store.reader import CallRow, Records
from evalcore.store.schema import PreferenceRow
from evalcore.store.writer import Writer

Listener: TypeAlias = Callable[[Call | CallRow | Trial | Verdict], None]

NO_TRIAL = "probe"
"""Stands in place of a trial's key on a probe, which is paid for but belongs to no cell."""


class Recorder:
    def __init__(self, records: Records, writer: Writer, pacer: Pacer, listener: Listener) -> None:
        self.records = records
        self._writer = writer
        self._pacer = pacer
        self._listener = listener

    def new_id(self) -> str:
        return self._writer.new_id()

    def write(self, record: Call | Trial | Verdict) -> None:
        self._writer.append(record)
        self._listener(record)

    def write_preference(self, preference: PreferenceRow) -> None:
        self._writer.append(preference)

    def call_log(self, trial_key: str, verdict_key: str | None = None) -> CallLog:
        def write_call(kind: CallKind, outcome: Outcome[Any], fields: dict[str, Any]) -> Call:
            return self._write_call(kind, outcome, trial=trial_key, verdict=verdict_key, **fields)

        return CallLog(write_call, self._replayable_calls(trial_key, verdict_key))

    def probe(self, request: Request[Any], outcome: Outcome[Any]) -> None:
        self._write_call(request.kind, outcome, trial=NO_TRIAL, digest="", request={"probe": request.text})

    def _replayable_calls(self, trial_key: str, verdict_key: str | None) -> list[Call]:
        """What earlier runs paid for on behalf of this trial, or of this verdict."""
        trial = self.records.trial_rows.get(trial_key)
        was_finished = trial is not None and trial.status != Status.UNSCORED
        ids = {}  # by search key where there is one, so that a search that was redone replaces the earlier
        for row in self.records.calls.of_trial(trial_key):
            is_ours = row.verdict == verdict_key
            if is_ours and policy.is_replayed(
                row.kind, row.fault, row.found_hits, trial_was_finished=was_finished
            ):
                ids[row.search_key or row.id] = row.id
        return self.records.read_calls(ids.values()) if ids else []

    def write_reuse(self, original: Call, **fields: Any) -> Call:
        """A copy that costs nothing. It is whole, since the original may be in another folder."""
        if original.original_started_at is None:  # otherwise it is a copy itself, and has these already
            fields["original_started_at"] = original.started_at
            fields["original_cost_usd"] = original.cost_usd
        unbilled = {"possibly_billed": False, "possible_cost_usd": None}
        fields |= {
            "id": self.new_id(),
            "reused_from": original.reused_from or original.id,
            "started_at": time.time(),
            "cost_usd": 0.0,
            "tries": tuple(each.model_copy(update=unbilled) for each in original.tries),
        }
        call = original.model_copy(update=fields)
        self.write(call)
        return call

    def _write_call(self, kind: CallKind, outcome: Outcome[Any], **fields: Any) -> Call:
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
