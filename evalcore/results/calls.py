"""Calls as a frame."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from evalcore.records import VENDOR_CALLS
from evalcore.store.schema import CallRow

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
_BATCH = 512  # rows at a time, so that a large sweep's are never all in memory as objects


def calls_frame(calls: Mapping[str, CallRow], ids: Sequence[str]) -> pd.DataFrame:
    """A row for each id. `account` is the cost column that the call belongs to: search, model or judge."""
    numbers: dict[str, NDArray[Any]] = {
        name: np.empty(len(ids), dtype=kind) for name, kind in _TYPES.items() if kind is not str
    }
    texts: dict[str, list[pa.Array]] = {name: [] for name in _TYPES if name not in numbers}
    for start in range(0, len(ids), _BATCH):
        rows = [calls[call_id] for call_id in ids[start : start + _BATCH]]
        for name, column in numbers.items():  # None becomes NaN
            column[start : start + _BATCH] = np.fromiter(map(attrgetter(name), rows), column.dtype, len(rows))
        for name, batches in texts.items():
            batches.append(pa.array(list(map(attrgetter(name), rows)), pa.large_string()))

    columns: dict[str, object] = dict(numbers)
    for name, batches in texts.items():
        columns[name] = pd.array(pa.chunked_array(batches, pa.large_string()), dtype="str")
    frame = pd.DataFrame({name: columns[name] for name in _TYPES}, copy=False)
    return frame.assign(account=_accounts(frame))


def found_no_hits(calls: pd.DataFrame) -> "pd.Series[bool]":
    """Whether the vendor found nothing, which is not so if we dropped all that it found."""
    return (calls["hits"] == 0) & (calls["dropped_hits"] == 0)


def _accounts(calls: pd.DataFrame) -> "pd.Series[str]":
    accounts = pd.Series("model", index=calls.index, dtype="str")
    accounts = accounts.mask(calls["kind"].isin(VENDOR_CALLS), "search")
    return accounts.mask(calls["verdict"].notna(), "judge")
