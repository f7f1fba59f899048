"""Where the noise in a pilot comes from."""

import numpy as np
import pandas as pd

from evalcore.results.cells import CellResults, group_gaps
from evalcore.results.sweep import SweepResults


def variance_parts(sweep: SweepResults) -> tuple[float, float | None] | None:
    """A pilot's variance of paired differences: between tasks, and within a task from run to run.

    With r repeats the variance is `between + within / r`. A pilot without repeats cannot tell the two
    apart, and gives their sum with None. A pilot with no pair of cells gives nothing.
    """
    pairs = _compared_pairs(sweep)
    if not pairs:
        return None
    scores = {cell.label: cell.index.group_means(cell.by_repeat()) for cell in sweep.cells}
    totals = []
    within_one_run = []
    within_the_means = []
    for first, second in pairs:
        a = scores[first.label]
        b = scores[second.label]
        totals.append(group_gaps(first, second).var())
        within_one_run.append(_noise_of_one_run(a) + _noise_of_one_run(b))
        within_the_means.append(_noise_of_the_mean(a) + _noise_of_the_mean(b))
    total = float(np.mean(totals))
    within = float(np.mean(within_one_run))
    if np.isnan(within):
        return total, None
    between = max(total - float(np.mean(within_the_means)), 0.0)
    return between, within


def _compared_pairs(sweep: SweepResults) -> list[tuple[CellResults, CellResults]]:
    """Pairs of vendors if there are any, since a pair with no search varies in another way."""
    cells = {cell.label: cell for cell in sweep.cells}
    compared = sweep.comparisons[sweep.comparisons["tasks"] > 1]
    pairs = [(cells[a], cells[b]) for a, b in zip(compared["a"], compared["b"], strict=True)]
    both_search = [(a, b) for a, b in pairs if not a.is_baseline and not b.is_baseline]
    return both_search or pairs


def _noise_of_one_run(by_repeat: pd.DataFrame) -> float:
    return float(by_repeat.var(axis=1).mean())


def _noise_of_the_mean(by_repeat: pd.DataFrame) -> float:
    return float((by_repeat.var(axis=1) / by_repeat.count(axis=1)).mean())
