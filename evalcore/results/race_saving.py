"""What a race saved, against running all that its limit allowed."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evalcore.results.cells import CellResults
from evalcore.results.costs import usd_per_added_task
from evalcore.results.reuse import cost_to_use
from evalcore.results.sweep import SweepResults
from evalcore.store.reader import Records


class Saving(NamedTuple):
    usd: float  # NaN if a cost is not known
    is_capped: bool  # the ceiling would have stopped a run of the whole limit


def race_saving(sweep: SweepResults, cells: Sequence[CellResults]) -> Saving:
    """Of one race's cells. What is left under the ceiling is shared among all the sweep's races."""
    store = sweep.store
    raced = [cell for cell in sweep.cells if cell.standing and cell.standing.status != "withdrawn"]
    unspent_usd = {cell: _usd_of_the_rest(cell, store) for cell in raced}
    own_usd = sum(unspent_usd.get(cell, 0) for cell in cells)
    all_usd = sum(usd for usd in unspent_usd.values() if not math.isnan(usd))

    ceiling_usd = sweep.settings.max_cost_usd
    if ceiling_usd is not None:
        left_usd = max(0, ceiling_usd - store.spent_usd() - store.possibly_billed_usd())
        if all_usd > left_usd:
            return Saving(own_usd * left_usd / all_usd, is_capped=True)
    return Saving(own_usd, is_capped=False)


def trials_made(cell: CellResults) -> int:
    return sum(trial is not None for trial in cell.trial_rows)


def _usd_of_the_rest(cell: CellResults, records: Records) -> float:
    scored = cell.grades.scored
    if not scored.any():
        return math.nan
    usd_per_trial = usd_per_added_task(cell) * cell.index.group_count / len(cell.keys)

    # Another cell would have paid for these. A folder that lent a search may have no more, so that counts.
    calls = cell.calls
    is_shared = [records.calls[call_id].reused_from in records.calls for call_id in cell.call_ids]
    counted = calls["used"] & scored.to_numpy()[calls["slot"]] & np.array(is_shared, dtype=bool)
    usd_per_trial -= cost_to_use(calls)[counted].sum() / scored.sum()
    trials_left = len(cell.as_planned.keys) - trials_made(cell.as_planned)
    return round(float(usd_per_trial), 12) * trials_left
