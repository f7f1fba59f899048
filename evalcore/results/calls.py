"""Calls as a frame."""

from array import array
from collections.abc import Iterable

import numpy as np
import pandas as pd

from evalcore.records import VENDOR_CALLS
from evalcore.results.columns import text_column
from evalcore.store.call_index import CallIndex, default_of

_TYPES: dict[str, type] = {
    "id": str,
    "trial": str,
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


def calls_frame(calls: CallIndex, ids: Iterable[str]) -> pd.DataFrame:
    """A row for each id. `account` is the cost column that the call belongs to: search, model or judge."""
    positions = calls.positions(ids)
    position_array = np.array(positions, dtype=int)
    columns: dict[str, object] = {}
    for name, kind in _TYPES.items():
        column = calls.column(name)
        if column is None:
            columns[name] = _defaults(name, len(positions))
        elif isinstance(column, array):
            columns[name] = np.asarray(column)[position_array]
        elif kind is str:
            columns[name] = text_column([column[position] for position in positions])
        else:  # None becomes NaN
            columns[name] = np.fromiter(map(column.__getitem__, positions), kind, len(positions))
    frame = pd.DataFrame(columns, copy=False)
    return frame.assign(account=_accounts(frame))


def found_no_hits(calls: pd.DataFrame) -> "pd.Series[bool]":
    """Whether the vendor found nothing, which is not so if we dropped all that it found."""
    return (calls["hits"] == 0) & (calls["dropped_hits"] == 0)


def _accounts(calls: pd.DataFrame) -> "pd.Series[str]":
    accounts = pd.Series("model", index=calls.index, dtype="str")
    accounts = accounts.mask(calls["kind"].isin(VENDOR_CALLS), "search")
    return accounts.mask(calls["verdict"].notna(), "judge")


def _defaults(name: str, length: int) -> object:
    if _TYPES[name] is str:
        return text_column([None] * length)
    return np.full(length, default_of(name), dtype=_TYPES[name])
