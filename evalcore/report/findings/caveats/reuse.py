"""What the report says of searches that were reused."""

from collections.abc import Iterator

import pandas as pd

from evalcore.results.sweep import SweepResults
from evalcore.text import dollars, duration

_SAME_RUN_S = 15 * 60


def reused_searches(sweep: SweepResults) -> Iterator[str]:
    if not any(cell.calls["is_reused"].any() for cell in sweep.cells):
        return
    columns = ["is_reused", "started_at", "original_started_at", "original_cost_usd"]
    in_use = [cell.calls["used"] & (cell.calls["account"] == "search") for cell in sweep.cells]
    calls = pd.concat(cell.calls.loc[rows, columns] for cell, rows in zip(sweep.cells, in_use, strict=True))
    reused = calls[calls["is_reused"]]
    if reused.empty:
        return

    saved_usd = reused["original_cost_usd"].sum(skipna=False)
    saving = "" if pd.isna(saved_usd) else f", which saved {dollars(saved_usd)}"
    oldest_s = max(0, (reused["started_at"] - reused["original_started_at"]).max())
    warning = ""
    if oldest_s > _SAME_RUN_S:
        warning = " The web may have changed since: reuse=false searches afresh."
    yield (
        f"{len(reused):,} of the {len(calls):,} vendor calls reused an earlier reply{saving}. "
        f"Those were up to {duration(oldest_s)} old, and keep their first latency and their price per task."
        f"{warning}"
    )
