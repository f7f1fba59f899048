"""How long a cell's vendor took, and whether this machine could time it."""

import numpy as np

from evalcore.results.cells import CellResults

# Latency is in doubt when, in over 5% of searches, our own delay may be 20 ms and a fifth of the reading.
_MAX_SHARE_DELAYED = 0.05
_DELAY_MS = 20
_DELAY_SHARE_OF_READING = 0.2


def latency_columns(cell: CellResults) -> dict[str, float]:
    latency_ms = cell.timed["latency_ms"]
    return {
        "search_ms_mean": latency_ms.mean(),
        "search_ms_p50": latency_ms.quantile(0.5),
        "search_ms_p95": latency_ms.quantile(0.95),
    }


def wait_ms_p95(cell: CellResults) -> float:
    """What a caller would wait: all the tries of each search, whether or not it worked in the end."""
    calls = cell.calls
    kind = "search" if (calls["kind"] == "search").any() else "answer"
    return float(calls["wait_ms"][calls["kind"] == kind].quantile(0.95))


def is_latency_trusted(cell: CellResults) -> bool:
    latency_ms = cell.timed["latency_ms"]
    own_delay_ms = np.minimum(cell.timed["lag_ms"], latency_ms)
    delayed = (own_delay_ms > _DELAY_MS) & (own_delay_ms > _DELAY_SHARE_OF_READING * latency_ms)
    return bool(delayed.sum() <= _MAX_SHARE_DELAYED * len(latency_ms))
