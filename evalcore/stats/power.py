"""How many tasks it takes to see a gap."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from evalcore.stats.intervals import ALPHA, Floats, critical_z, normal_cdf, normal_quantile

if TYPE_CHECKING:
    import pandas as pd

POWER = 0.8
_MOST_TASKS = 1e9


def detectable_gap(tasks: int, variance: float, comparisons: int = 1) -> float:
    """The smallest true gap that is shown four times in five, or 1 if no smaller one is.

    `variance` is that of the per-task differences between two cells.
    """
    gaps = np.linspace(0, 1, 10_001)[1:]
    detectable = gaps[_tasks_to_show(gaps, variance, comparisons) <= tasks]
    return float(detectable.min(initial=1))


class TasksNeeded(NamedTuple):
    """How many tasks in all would, four times in five, show a gap or show that it is within the margin."""

    at_any_gap: float
    at_the_gap_seen: float


def tasks_needed(
    differences: "pd.Series[float]", margin: float, comparisons: int = 1, level: float = ALPHA
) -> TasksNeeded:
    """`level` is that of the test which would then be made.

    Vendors that are still undecided are often closer than they look, so the gap seen is a poor guide.
    The hardest true gap is about half the margin: too small to show, and too large to rule out.
    """
    done = len(differences)
    # One imagined disagreement, because a few tasks that all agree do not prove a variance of zero.
    variance = (done * float(differences.var(ddof=0)) + 1) / (done + 1)

    sizes = np.geomspace(done, _MOST_TASKS, 2000)[:, None]
    standard_error = np.sqrt(variance / sizes)
    shown_above = critical_z(comparisons, level) * standard_error
    equivalent_below = (margin - critical_z(level=level) * standard_error).clip(0, shown_above)

    def needed(true_gaps: Floats) -> float:
        def chance_within(size: Floats) -> Floats:
            above = normal_cdf((size - true_gaps) / standard_error)
            return np.asarray(above - normal_cdf((-size - true_gaps) / standard_error))

        chance_undecided = chance_within(shown_above) - chance_within(equivalent_below)
        is_enough = chance_undecided.max(axis=1) <= 1 - POWER
        return float(sizes[is_enough].min(initial=_MOST_TASKS))

    seen = np.array([differences.mean()])
    return TasksNeeded(at_any_gap=needed(np.linspace(0, margin, 21)), at_the_gap_seen=needed(seen))


def _tasks_to_show(gap: ArrayLike, variance: float, comparisons: int) -> Floats:
    gap = np.asarray(gap, dtype=float)
    # The variance that the test supposes with no gap: never less than what rare total losses would give.
    supposed = np.maximum(variance + gap**2, gap)
    spread = critical_z(comparisons) * np.sqrt(supposed) + normal_quantile(POWER) * np.sqrt(variance)
    return np.asarray((spread / gap) ** 2)
