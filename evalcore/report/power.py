"""How many tasks it takes to see a gap."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from evalcore.report.statistics import Floats, critical_z

if TYPE_CHECKING:
    import pandas as pd

    from evalcore.report.sweep import Sweep

POWER = 0.8


def detectable_gap(tasks: int, variance: float, comparisons: int = 1) -> float:
    """The smallest true gap that is shown four times in five, or 1 if no smaller one is.

    `variance` is that of the per-task differences between two cells.
    """
    gaps = np.linspace(0, 1, 10_001)[1:]
    return float(gaps[_tasks_to_show(gaps, variance, comparisons) <= tasks].min(initial=1))


def tasks_to_settle(differences: "pd.Series[float]", margin: float, comparisons: int = 1) -> float:
    """How many tasks in all would show the gap seen so far, or show that it is within the margin."""
    gap = abs(float(differences.mean()))
    # One imagined disagreement, because a few tasks that all agree do not prove a variance of zero.
    variance = (len(differences) * float(differences.var(ddof=0)) + 1) / (len(differences) + 1)
    routes = [(gap, comparisons), (margin - gap, 1)]
    return min(float(_tasks_to_show(distance, variance, tests)) for distance, tests in routes if distance > 0)


def variance_parts(sweep: "Sweep") -> tuple[float, float | None] | None:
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


def _tasks_to_show(gap: ArrayLike, variance: float, comparisons: int) -> Floats:
    gap = np.asarray(gap, dtype=float)
    # The variance that the test supposes with no gap: never less than what rare total losses would give.
    supposed = np.maximum(variance + gap**2, gap)
    spread = critical_z(comparisons) * np.sqrt(supposed) + ndtri(POWER) * np.sqrt(variance)
    return np.asarray((spread / gap) ** 2)
