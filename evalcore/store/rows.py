"""The rows of `records/RUN-WORKER.jsonl`: one JSON object on each line, whose `record` gives its kind.

A row is a record's fields. A call's row has only its figures, and the rest is in `text.py`. A field at its
default is left out, so a default never changes.

A reader ignores a field that it does not know, and skips an unknown kind with a warning. So a new field needs
only a default that means "as before", and whatever costs money must be a call. Anything else, such as a new
meaning for a field or a new field in `sweep.json`, needs a new `FORMAT`.
"""

from typing import Any, NamedTuple, TypeAlias

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, from_json, to_json

from evalcore.contracts.filters import Filters
from evalcore.records import Call, JudgedPair, Label, LabelSheet, Trial, Verdict
from evalcore.store.migrate import FORMAT
from evalcore.text import encodable

Row: TypeAlias = dict[str, Any]
Stored: TypeAlias = Trial | Verdict | JudgedPair | LabelSheet | Label
"""The records that are whole in their rows."""

KINDS: dict[str, type[Stored]] = {
    "trial": Trial,
    "verdict": Verdict,
    "preference": JudgedPair,
    "label_sheet": LabelSheet,
    "label": Label,
}
_KIND_OF = {record_type: kind for kind, record_type in KINDS.items()}
_DEEPEST = 100  # levels of nesting; a reader takes 200


class Column(NamedTuple):
    type: str  # as Arrow names it, or "texts" for a list of strings
    default: Any = None
    is_required: bool = False


_COUNT = Column("uint32", 0)

CALL_COLUMNS = {
    "id": Column("string", is_required=True),
    "trial": Column("string", is_required=True),
    "verdict": Column("string"),
    "kind": Column("string", is_required=True),
    "started_at": Column("double", is_required=True),
    "latency_ms": Column("double", is_required=True),
    "wait_ms": Column("double", is_required=True),  # all its tries, without our own queueing and back-off
    "lag_ms": Column("double", 0.0),
    "deadline_s": Column("double"),
    "retries": _COUNT,
    "untimed_tries": _COUNT,  # those that `wait_ms` lacks
    "fault": Column("string"),
    "error": Column("string", ""),
    "cost_usd": Column("double"),
    "credits": Column("double"),
    "possibly_billed_tries": _COUNT,
    "possibly_billed_usd": Column("double", 0.0),  # None if any of those tries has no known price
    "input_tokens": Column("double"),
    "output_tokens": Column("double"),
    "finish_reason": Column("string"),
    "hits_asked": Column("double"),
    "hits": _COUNT,  # kept
    "dropped_hits": _COUNT,  # from excluded domains
    "marked_hits": _COUNT,  # dropped as copies of the dataset
    "checked_hits": _COUNT,  # those that the vendor returned and that could be checked against a filter
    "broken_hits": _COUNT,  # of those, the ones that broke it
    "dates_read": Column("bool", True),  # if not, a hit has no date whether or not the vendor gave one
    "shown_chars": _COUNT,
    "warnings": Column("texts"),
    "unsent_filters": Column("texts"),
    "search_key": Column("string"),
    "parts": Column("texts"),
    "used_fallback": Column("bool", False),
    "partial_fault": Column("string"),
    "member": Column("string"),
    "conditions": Column("string"),
    "reused_from": Column("string"),
    "original_started_at": Column("double"),
    "original_cost_usd": Column("double"),
}
"""A call's figures. Its row also has `text_at` and `text_size`, which say where its text is."""

CALL_DEFAULTS = {name: column.default for name, column in CALL_COLUMNS.items()}

FIELDS_IN_ROW = [name for name in CALL_COLUMNS if name in Call.model_fields and name != "hits"]
"""Those of a call's own fields that its row holds. The row's `hits` is their number, and not the hits."""


def record_row(record: Stored) -> Row:
    fields = record.model_dump(exclude_defaults=True, warnings=False)
    return {"record": _KIND_OF[type(record)], "format": FORMAT, **fields}


def call_row(call: Call) -> Row:
    figures = {name: getattr(call, name) for name in FIELDS_IN_ROW}
    wait_ms = sum(each.latency_ms for each in call.tries) if call.tries else call.latency_ms
    figures["wait_ms"] = round(wait_ms, 3)
    figures["hits"] = min(len(call.hits), call.kept_hits)
    figures["shown_chars"] = len(call.shown)
    if call.usage:
        figures["input_tokens"] = call.usage.input_tokens
        figures["output_tokens"] = call.usage.output_tokens
    figures["dropped_hits"] = len(call.dropped) - call.marked_hits
    if call.kind in ("search", "answer") and "filters" in call.request:
        figures |= _filter_figures(call)
    if billed := [each.possible_cost_usd for each in call.tries if each.possibly_billed]:
        figures["possibly_billed_tries"] = len(billed)
        figures["possibly_billed_usd"] = None if None in billed else sum(usd or 0 for usd in billed)
    stated = {name: value for name, value in figures.items() if value not in (CALL_DEFAULTS[name], ())}
    return {"record": "call", "format": FORMAT, **stated}


def _filter_figures(call: Call) -> dict[str, int]:
    filters = Filters(**call.request["filters"])
    checked = [hit for hit in (*call.hits, *call.dropped.values()) if filters.can_check(hit)]
    broken = [hit for hit in checked if filters.is_broken_by(hit)]
    return {"checked_hits": len(checked), "broken_hits": len(broken)}


def as_json(fields: dict[str, Any]) -> bytes:
    """JSON that can be read back, whatever a plugin put in it. An odd value must not cost a paid result."""
    try:
        encoded = to_json(fields, inf_nan_mode="null")
        from_json(encoded)
    except (PydanticSerializationError, ValueError):
        return to_json(_plain(fields, depth=0), inf_nan_mode="null")
    return encoded


def _plain(value: object, depth: int) -> object:
    if depth > _DEEPEST:
        return None
    if isinstance(value, BaseModel | dict):
        return {encodable(str(name)): _plain(item, depth + 1) for name, item in dict(value).items()}
    if isinstance(value, list | tuple | set):
        return [_plain(item, depth + 1) for item in value]
    as_list = getattr(value, "tolist", None)
    if callable(as_list):  # NumPy's numbers and arrays
        return _plain(as_list(), depth)
    if isinstance(value, int | float | None):
        return value
    return encodable(str(value))
