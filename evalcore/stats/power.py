"""How many tasks it takes to see a gap."""

import numpy as np
from numpy.typing import ArrayLike

from evalcore.stats.intervals import Floats, critical_z, normal_quantile

POWER = 0.8


def detectable_gap(tasks: int, variance: float, comparisons: int = 1) -> float:
    """The smallest true gap that is shown four times in five, or 1 if no smaller one is.

    `variance` is that of the per-task differences between two cells.
    """
    gaps = np.linspace(0, 1, 10_001)[1:]
    detectable = gaps[_tasks_to_show(gaps, variance, comparisons) <= tasks]
    return float(detectable.min(initial=1))


def tasks_to_clear(differences: Floats, margin: float, level: float) -> Floats:
    """For each row, how many tasks in all would show, four times in five, that the gap is above `-margin`.

    A lead that is not yet shown is often luck, so it counts for one standard error less. No lead counts for
    less than none, since a cell that is truly behind would cease to be the choice.
    """
    done = np.isfinite(differences).sum(axis=-1)
    # One imagined disagreement, because a few tasks that all agree do not prove a variance of zero.
    variance = (done * np.nanvar(differences, axis=-1) + 1) / (done + 1)
    room = margin + np.maximum(np.nanmean(differences, axis=-1) - np.sqrt(variance / done), 0)
    # The variance that the test supposes at the margin: never less than what rare total losses would give.
    supposed = np.maximum(variance + room**2, margin)
    spread = critical_z(level=level) * np.sqrt(supposed) + normal_quantile(POWER) * np.sqrt(variance)
    return np.asarray((spread / room) ** 2)


def _tasks_to_show(gap: ArrayLike, variance: float, comparisons: int) -> Floats:
    gap = np.asarray(gap, dtype=float)
    # The variance that the test supposes with no gap: never less than what rare total losses would give.
    supposed = np.maximum(variance + gap**2, gap)
    spread = critical_z(comparisons) * np.sqrt(supposed) + normal_quantile(POWER) * np.sqrt(variance)
    return np.asarray((spread / gap) ** 2)
