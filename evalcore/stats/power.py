"""How many tasks it takes to see a gap."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from evalcore.stats.intervals import Floats, critical_z

if TYPE_CHECKING:
    import pandas as pd

POWER = 0.8


def detectable_gap(tasks: int, variance: float, comparisons: int = 1) -> float:
    """The smallest true gap that is shown four times in five, or 1 if no smaller one is.

    `variance` is that of the per-task differences between two cells.
    """
    gaps = np.linspace(0, 1, 10_001)[1:]
    detectable = gaps[_tasks_to_show(gaps, variance, comparisons) <= tasks]
    return float(detectable.min(initial=1))


def tasks_to_settle(differences: "pd.Series[float]", margin: float, comparisons: int = 1) -> float:
    """How many tasks in all would show the gap seen so far, or show that it is within the margin."""
    gap = abs(float(differences.mean()))
    tasks = len(differences)
    # One imagined disagreement, because a few tasks that all agree do not prove a variance of zero.
    variance = (tasks * float(differences.var(ddof=0)) + 1) / (tasks + 1)
    needed = []
    if gap > 0:
        needed.append(float(_tasks_to_show(gap, variance, comparisons)))
    if gap < margin:
        needed.append(float(_tasks_to_show(margin - gap, variance, comparisons=1)))
    return min(needed)


def _tasks_to_show(gap: ArrayLike, variance: float, comparisons: int) -> Floats:
    gap = np.asarray(gap, dtype=float)
    # The variance that the test supposes with no gap: never less than what rare total losses would give.
    supposed = np.maximum(variance + gap**2, gap)
    spread = critical_z(comparisons) * np.sqrt(supposed) + ndtri(POWER) * np.sqrt(variance)
    return np.asarray((spread / gap) ** 2)
