"""Calls as a frame."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.records import VENDOR_CALLS
from evalcore.results.columns import missing_texts, text_column
from evalcore.store.call_index import CallIndex, default_of
from evalcore.store.columns import NumberColumn
from evalcore.store.reader import Records

_NO_SLOT = -1
_TYPES: dict[str, type] = {
    "verdict": str,
    "kind": str,
    "started_at": float,
    "latency_ms": float,
    "lag_ms": float,
    "retries": int,
    "cost_usd": float,
    "input_tokens": float,
    "output_tokens": float,
    "fault": str,
    "hits": int,
    "shown_chars": int,
    "finish_reason": str,
    "wait_ms": float,
    "possibly_billed_tries": int,
    "possibly_billed_usd": float,
    "original_started_at": float,  # of a call that reuses another's reply
    "original_cost_usd": float,
    "dropped_hits": int,
    "credits": float,
    "hits_asked": float,
}


def all_calls(calls: CallIndex) -> pd.DataFrame:
    """A row for each call, with its id and its trial's key."""
    positions = np.array(calls.positions(calls), dtype=int)
    names = {"id": text_column(calls), "trial": _values(calls, "trial", str, positions)}
    return pd.DataFrame(names | _figures(calls, positions), copy=False)


def calls_of_trials(records: Records, keys: Sequence[str]) -> pd.DataFrame:
    """All that was paid for under these keys, key by key.

    `position` is a call's place in the index, and `slot` its key's place among the keys. `used` says whether
    the trial as it stands lists it.
    """
    slots = _slots(records.calls, keys)
    positions = np.flatnonzero(slots != _NO_SLOT)
    positions = positions[np.argsort(slots[positions], kind="stable")]
    used = np.frombuffer(records.used_calls(), dtype=bool)
    places = {"position": positions, "slot": slots[positions], "used": used[positions]}
    return pd.DataFrame(_figures(records.calls, positions) | places, copy=False)


def found_no_hits(calls: pd.DataFrame) -> "pd.Series[bool]":
    """Whether the vendor found nothing, which is not so if we dropped all that it found."""
    return (calls["hits"] == 0) & (calls["dropped_hits"] == 0)


def _slots(calls: CallIndex, keys: Sequence[str]) -> NDArray[np.int_]:
    """For each position in the index, the place of its trial among the keys."""
    slot_of_key = {key: slot for slot, key in enumerate(keys)}
    slot_of_code = np.array([slot_of_key.get(key, _NO_SLOT) for key in calls.trials.distinct], dtype=int)
    slots: NDArray[np.int_] = slot_of_code[np.asarray(calls.trials.numbers)]
    slots[calls.superseded()] = _NO_SLOT
    return slots


def _figures(calls: CallIndex, positions: NDArray[np.int_]) -> dict[str, Any]:
    """`account` is the cost column that a call belongs to: search, model or judge."""
    columns = {name: _values(calls, name, kind, positions) for name, kind in _TYPES.items()}
    accounts = {
        "judge": pd.notna(columns["verdict"]),
        "search": columns["kind"].isin(VENDOR_CALLS),
        "model": np.ones(len(positions), dtype=bool),
    }
    first_that_holds = np.argmax(list(accounts.values()), axis=0)
    return columns | {"account": text_column(accounts).take(first_that_holds)}


def _values(calls: CallIndex, name: str, kind: type, positions: NDArray[np.int_]) -> Any:
    """Among numbers, None becomes NaN."""
    column = calls.column(name)
    if column is None:
        if kind is str:
            return missing_texts(len(positions))
        return np.full(len(positions), np.array(default_of(name), dtype=kind))
    numbers = np.asarray(column.numbers)[positions]
    if isinstance(column, NumberColumn):
        return numbers
    if kind is str:
        return text_column(column.distinct).take(numbers)
    return np.array(column.distinct, dtype=kind)[numbers]
