"""Evidence and intervals that stay valid however often they are looked at, and wherever the run stops.

Five gamblers start with 1, and each stakes a fixed share of their wealth on every task scoring above a
supposed mean. The *evidence* against that mean is their average wealth. If the true mean is no higher, the
chance that the evidence ever reaches T is at most 1 / T, by Ville's inequality. The method is known as
testing by betting.

As in `intervals.py`, tasks lie along the last axis, with NaN for a task that has no score.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from evalcore.stats.intervals import (
    ALPHA,
    Booleans,
    Estimate,
    FixedSize,
    Floats,
    Method,
    bisect,
    distinct_with_counts,
)

BETS = np.array([0.05, 0.15, 0.25, 0.40, 0.70])
"""They must depend on neither the scores nor the margin, so that a race can be replayed with another."""


def log_wealth(differences: ArrayLike, gap: float) -> Floats:
    """Of each gambler, along a new last axis, after betting that the mean difference is above `gap`.

    That of further tasks is simply added.
    """
    values = (np.asarray(differences, dtype=float) + 1) / 2
    return np.asarray(np.nansum(_log_gains(values, (gap + 1) / 2), axis=-2))


def log_evidence(log_wealths: Floats) -> Floats:
    return np.asarray(np.logaddexp.reduce(log_wealths, axis=-1) - np.log(len(BETS)))


@dataclass(frozen=True)
class AnySize:
    """For tasks whose number depended on their scores. Its intervals are about 1.6 times as wide."""

    def estimate(self, scores: ArrayLike) -> Estimate:
        values, counts = distinct_with_counts(np.asarray(scores, dtype=float))
        tasks = counts.sum(axis=-1)
        mean = (values * counts).sum(axis=-1) / np.where(tasks > 0, tasks, np.nan)
        low = _lower_end(values, counts, mean)
        high = 1 - _lower_end(1 - values, counts, 1 - mean)
        return Estimate(tasks.astype(np.int64), mean, low, high)

    def gap_and_p_value(self, differences: ArrayLike) -> tuple[Estimate, Floats]:
        differences = np.asarray(differences, dtype=float)
        halved = self.estimate((differences + 1) / 2)
        gap = Estimate(halved.tasks, 2 * halved.mean - 1, 2 * halved.low - 1, 2 * halved.high - 1)
        above = log_evidence(log_wealth(differences, 0))
        below = log_evidence(log_wealth(-differences, 0))
        p_value = np.minimum(2 * np.exp(-np.maximum(above, below).clip(min=0)), 1)
        return gap, np.where(gap.tasks > 0, p_value, np.nan)


def strictest(methods: Iterable[Method]) -> Method:
    """The one that is valid wherever any of these is needed."""
    looks = []
    for method in methods:
        if not isinstance(method, FixedSize):
            return method
        looks.append(method.look)
    return FixedSize(max(looks))


def _log_gains(values: Floats, mu: Floats | float) -> Floats:
    """What each value multiplies each gambler's wealth by."""
    return np.asarray(np.log1p(BETS * (values / mu - 1)[..., None]))


def _lower_end(values: Floats, counts: Floats, mean: Floats) -> Floats:
    def is_ruled_out(mu: Floats) -> Booleans:
        wealths = (counts[..., None] * _log_gains(values, mu[..., None])).sum(axis=-2)
        return np.asarray(log_evidence(wealths) >= np.log(2 / ALPHA))

    with np.errstate(divide="ignore", invalid="ignore"):
        return bisect(is_ruled_out, start=0, inside=mean)
