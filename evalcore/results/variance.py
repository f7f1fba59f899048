"""Where the noise in a pilot comes from."""

import numpy as np

from evalcore.results.sweep import SweepResults


def variance_parts(sweep: SweepResults) -> tuple[float, float | None] | None:
    """A pilot's variance of paired differences: between tasks, and within a task from run to run.

    With r repeats the variance is `between + within / r`. A pilot without repeats cannot tell the two
    apart, and gives their sum with None. A pilot with no pair of cells gives nothing.
    """
    cells = {cell.label: cell for cell in sweep.cells}
    compared = sweep.comparisons[sweep.comparisons["tasks"] > 1]
    pairs = [(cells[a], cells[b]) for a, b in zip(compared["a"], compared["b"], strict=True)]
    pairs = [(a, b) for a, b in pairs if not (a.is_baseline or b.is_baseline)] or pairs
    if not pairs:
        return None
    scores = {label: cell.by_repeat() for label, cell in cells.items()}
    totals, noise, noise_left = [], [], []
    for pair in pairs:
        a, b = (scores[cell.label] for cell in pair)
        totals.append((a.mean(axis=1) - b.mean(axis=1)).var())
        noise.append(sum(runs.var(axis=1).mean() for runs in (a, b)))
        noise_left.append(sum((runs.var(axis=1) / runs.count(axis=1)).mean() for runs in (a, b)))
    total, within = float(np.mean(totals)), float(np.mean(noise))
    return (total, None) if np.isnan(within) else (max(total - float(np.mean(noise_left)), 0.0), within)
