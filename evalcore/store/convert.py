"""Between the public records and the types on disk. Fields of the same name are copied."""

from typing import Any, TypeVar

import msgspec
from msgspec.structs import asdict
from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_json

from evalcore.contracts.filters import Filters
from evalcore.records import Call, Hit, Trial, Verdict
from evalcore.store.schema import FORMAT, CallRow, CallText, Stored, StoredHit, TrialRow, VerdictRow
from evalcore.text import encodable

S = TypeVar("S", bound=Stored)

# A row's `hits` is their number, and not the hits.
_SHARED_WITH_ROW = [
    name for name in CallRow.__struct_fields__ if name in Call.model_fields and name != "hits"
]


def trial_row(trial: Trial) -> TrialRow:
    return _stored(vars(trial), TrialRow)


def verdict_row(verdict: Verdict) -> VerdictRow:
    return _stored(vars(verdict), VerdictRow)


def call_text(call: Call) -> CallText:
    """The long texts are plain, so they are spared the way through JSON."""
    text = _stored(vars(call) | {"raw": None, "shown": "", "hits": ()}, CallText)
    text.raw = None if call.raw is None else encodable(call.raw)
    text.shown = encodable(call.shown)
    text.hits = tuple(map(_stored_hit, call.hits))
    return text


def _stored_hit(hit: Hit) -> StoredHit:
    published = hit.published.isoformat() if hit.published else None
    return StoredHit(encodable(hit.url), encodable(hit.title), encodable(hit.text), published)


def call_row(call: Call) -> CallRow:
    billed = [each.possible_cost_usd for each in call.tries if each.possibly_billed]
    priced = [cost_usd for cost_usd in billed if cost_usd is not None]
    wait_ms = sum(each.latency_ms for each in call.tries) if call.tries else call.latency_ms
    figures = {
        "wait_ms": round(wait_ms, 3),
        "input_tokens": call.usage.input_tokens if call.usage else None,
        "output_tokens": call.usage.output_tokens if call.usage else None,
        "hits": min(len(call.hits), call.kept_hits),
        "shown_chars": len(call.shown),
    }
    if call.kind in ("search", "answer") and "filters" in call.request:
        figures |= _filter_figures(call)
    if billed:
        figures["possibly_billed_tries"] = len(billed)
        figures["possibly_billed_usd"] = sum(priced) if len(priced) == len(billed) else None
    fields = {name: getattr(call, name) for name in _SHARED_WITH_ROW} | figures
    return _stored(fields, CallRow)


def _filter_figures(call: Call) -> dict[str, int]:
    filters = Filters(**call.request["filters"])
    checked = [hit for hit in (*call.hits, *call.dropped.values()) if filters.can_check(hit)]
    broken = [hit for hit in checked if filters.is_broken_by(hit)]
    return {"dropped_hits": len(call.dropped), "checked_hits": len(checked), "broken_hits": len(broken)}


def public_trial(row: TrialRow) -> Trial:
    return Trial.model_validate(row, from_attributes=True)


def public_verdict(row: VerdictRow) -> Verdict:
    return Verdict.model_validate(row, from_attributes=True)


def public_call(row: CallRow, text: CallText) -> Call:
    fields = {name: getattr(row, name) for name in _SHARED_WITH_ROW} | asdict(text)
    return Call.model_validate(fields, from_attributes=True)


def _stored(fields: dict[str, Any], kind: type[S]) -> S:
    """Going through JSON makes sure that whatever is written can be read."""
    return msgspec.json.decode(_json({"format": FORMAT} | fields), type=kind)


def _json(fields: dict[str, Any]) -> bytes:
    try:
        return to_json(fields, inf_nan_mode="null")
    except PydanticSerializationError:  # a plugin's odd value must not cost a paid result
        return to_json(_plain(fields), inf_nan_mode="null")


def _plain(value: object) -> object:
    if isinstance(value, BaseModel | dict):
        return {encodable(str(name)): _plain(item) for name, item in dict(value).items()}
    if isinstance(value, list | tuple | set):
        return [_plain(item) for item in value]
    as_list = getattr(value, "tolist", None)
    if callable(as_list):  # NumPy's numbers and arrays
        return _plain(as_list())
    if isinstance(value, int | float | None):
        return value
    return encodable(str(value))
