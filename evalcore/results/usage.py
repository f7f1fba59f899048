"""What each trial used: its calls, hits, tokens, time and money."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evalcore.results.reuse import cost_to_use
from evalcore.text import CHARS_PER_TOKEN

MODEL_COLUMNS = ("tokens", "input_tokens", "output_tokens", "model_calls", "model_cost_usd")


def usage_columns(
    calls: pd.DataFrame, timed_calls: pd.DataFrame, trials: int
) -> "dict[str, pd.Series[float]]":
    """From a cell's calls, with a value for each of its planned trials."""
    kind = calls["kind"]
    worked = calls["fault"].isna()
    chats = (kind == "chat") & worked
    timed = calls.index.isin(timed_calls.index)
    to_vendor = calls["account"] == "search"
    used = calls["used"].to_numpy()
    slots = calls["slot"].to_numpy()

    def total(where: ArrayLike, values: Any = 1.0) -> "pd.Series[float]":
        counted = np.where(np.asarray(where) & used, np.asarray(values), 0.0)
        sums = np.bincount(slots, counted, trials)
        return pd.Series(sums, dtype=float)  # one unknown part makes a sum unknown

    input_tokens = total(chats, calls["input_tokens"])
    output_tokens = total(chats, calls["output_tokens"])
    return {
        "searches": total(kind == "search"),
        "fetches": total(kind == "fetch"),
        "hits": total(timed, calls["hits"]),
        "search_ms": total(timed, calls["latency_ms"]) / total(timed),
        "search_ms_total": total(timed, calls["latency_ms"]),
        "tokens": input_tokens + output_tokens,
        "input_tokens": input_tokens,
        "output_tokens": output_tokens,
        "model_calls": total(kind == "chat"),
        "retrieved_tokens": total(worked & to_vendor, calls["shown_chars"]) / CHARS_PER_TOKEN,
        "search_cost_usd": total(to_vendor, cost_to_use(calls)).round(12),
        "model_cost_usd": total(calls["account"] == "model", calls["cost_usd"]).round(12),
        "seconds": total(True, calls["latency_ms"]) / 1000,
    }
