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
}
_BATCH = 512  # rows at a time, so that a large sweep's are never all in memory as objects


def calls_frame(calls: Mapping[str, CallRow], ids: Sequence[str]) -> pd.DataFrame:
    """A row for each id. `account` is the cost column that the call belongs to: search, model or judge."""
    numbers: dict[str, NDArray[Any]] = {
        name: np.empty(len(ids), dtype=kind) for name, kind in _TYPES.items() if kind is not str
    }
    texts: dict[str, list[pa.Array]] = {name: [] for name in (*_TYPES, "account") if name not in numbers}
    for start in range(0, len(ids), _BATCH):
        rows = [calls[call_id] for call_id in ids[start : start + _BATCH]]
        for name, column in numbers.items():  # None becomes NaN
            column[start : start + _BATCH] = np.fromiter(map(attrgetter(name), rows), column.dtype, len(rows))
        for name, batches in texts.items():
            value_of = _account if name == "account" else attrgetter(name)
            batches.append(pa.array(list(map(value_of, rows)), pa.large_string()))

    columns: dict[str, object] = dict(numbers)
    for name, batches in texts.items():
        columns[name] = pd.array(pa.chunked_array(batches, pa.large_string()), dtype="str")
    return pd.DataFrame({name: columns[name] for name in (*_TYPES, "account")}, copy=False)


def _account(call: CallRow) -> str:
    if call.verdict is not None:
        return "judge"
    return "search" if call.kind in VENDOR_CALLS else "model"
