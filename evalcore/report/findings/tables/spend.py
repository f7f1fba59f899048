"""What was spent on each cell."""

import pandas as pd

from evalcore.report.table import ReportTable
from evalcore.results.sweep import SweepResults
from evalcore.text import dollars

_MONEY = {"search_cost_usd": "Search", "model_cost_usd": "Model", "judge_cost_usd": "Judge"}
_HEADINGS = {"cell": "Cell", **_MONEY, "failed_calls": "Failed vendor calls", "retries": "Retries"}


def spend_table(sweep: SweepResults, summary: pd.DataFrame) -> ReportTable:
    frame = summary[list(_HEADINGS)].rename(columns=_HEADINGS)
    total = dollars(sweep.store.spent_usd())
    note = f"Known spend in this folder, unfinished and replaced trials included: {total}."
    return ReportTable("spend", "Spend", frame, note, dict.fromkeys(_MONEY.values(), dollars))
