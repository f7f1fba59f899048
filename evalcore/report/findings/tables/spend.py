"""What was spent on each cell."""

from collections.abc import Sequence

import pandas as pd

from evalcore.report.tables import ReportTable
from evalcore.results.cells import CellResults
from evalcore.results.sweep import SweepResults
from evalcore.text import dollars

_MONEY = {"search_cost_usd": "Search", "model_cost_usd": "Model", "judge_cost_usd": "Judge"}
_HEADINGS = {"cell": "Vendor", **_MONEY, "failed_calls": "Failed vendor calls", "retries": "Retries"}
_LIKELY_COST = "Their likely cost"


def spend_table(sweep: SweepResults, cells: Sequence[CellResults], summary: pd.DataFrame) -> ReportTable:
    """`summary` has the cells' rows, in their order."""
    frame = summary[list(_HEADINGS)].rename(columns=_HEADINGS)
    total = dollars(sweep.store.spent_usd())
    note = f"Known spend in this folder, unfinished and replaced trials included: {total}."
    tries = [int(cell.calls["possibly_billed_tries"].sum()) for cell in cells]
    if any(tries):
        frame["Possibly billed tries"] = tries
        frame[_LIKELY_COST] = [cell.calls["possibly_billed_usd"].sum(skipna=False) for cell in cells]
        note += " Tries that timed out, broke or gave no cost may have been billed on top of that."
    formats = dict.fromkeys([*_MONEY.values(), _LIKELY_COST], dollars)
    return ReportTable("spend", "Spend", frame, note, formats)
