"""One test for the mean of bounded scores, from which every interval, p-value and verdict follows.

It is a score test: a supposed mean is judged by the variance that the tasks would have if it were true.
For pass or fail, that gives Wilson's interval for one cell, and McNemar's test with Tango's interval for a
pair. It extends them to fractions, such as means over repeats. `docs/statistics.md` has the reasoning.

Every function takes tasks along the last axis, with NaN for a task that has no score, and any number of
samples along the others.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, ndtri

Floats: TypeAlias = NDArray[np.float64]

ALPHA = 0.05


class Estimate(NamedTuple):
    tasks: NDArray[np.int64]
    mean: Floats
    low: Floats
    high: Floats


class Comparison(NamedTuple):
    tasks: NDArray[np.int64]
    diff: Floats
    ci_low: Floats
    ci_high: Floats
    p_adjusted: Floats
    verdict: NDArray[np.str_]


def estimate(scores: ArrayLike) -> Estimate:
    """The mean of scores from 0 to 1, with its 95% interval."""
    return _Sample(scores, floor=0).estimate()


def compare(differences: ArrayLike, margin: float) -> Comparison:
    """Judge per-task differences. The pairs of one family lie along the last axis but one."""
    sample = _Sample(differences, floor=-1)
    tasks, diff, low, high = sample.estimate()
    p_adjusted = holm(sample.p_value())
    shown = p_adjusted < ALPHA
    # A gap that is real, but shown to be too small to matter, is no reason to pay more.
    cases = [(low > -margin) & (high < margin), shown & (diff > 0), shown & (diff < 0)]
    verdict = np.select(cases, ["equivalent", "better", "worse"], "undecided")
    return Comparison(tasks, diff, low, high, p_adjusted, verdict)


def holm(p_values: ArrayLike) -> Floats:
    """Holm's adjustment along the last axis. A NaN is no test, and stays NaN."""
    p = np.atleast_1d(np.asarray(p_values, dtype=float))
    order = np.argsort(p, axis=-1)
    remaining = np.isfinite(p).sum(axis=-1, keepdims=True) - np.arange(p.shape[-1])
    stepped = np.maximum.accumulate(np.take_along_axis(p, order, axis=-1) * remaining, axis=-1)
    adjusted = np.take_along_axis(np.minimum(stepped, 1), np.argsort(order, axis=-1), axis=-1)
    return adjusted.reshape(np.shape(p_values))


def critical_z(comparisons: int = 1) -> float:
    """What the most significant of so many two-sided tests has to exceed."""
    return float(-ndtri(ALPHA / 2 / max(comparisons, 1)))


class _Sample:
    """Values between `floor` and 1.

    The likeliest distribution with a supposed mean `mu` divides each value's weight by
    `1 + tilt * (value - mu)`, and puts any weight left over on the end of the range. Its variance is
    `(mean - mu) / tilt`.
    """

    def __init__(self, values: ArrayLike, floor: float) -> None:
        self._floor = floor
        self._values, self._counts = _tally(np.asarray(values, dtype=float))
        self._tasks = self._counts.sum(axis=-1)
        self._n = np.where(self._tasks > 0, self._tasks, np.nan)
        self._mean = (self._counts * self._values).sum(axis=-1) / self._n
        squares = (self._counts * (self._values - self._mean[..., None]) ** 2).sum(axis=-1)
        # What dividing by n - 1 adds to a variance. Without it, coverage dips under 90% at ten tasks.
        self._correction = squares / self._n / np.maximum(self._n - 1, 1)

    def estimate(self) -> Estimate:
        with np.errstate(divide="ignore", invalid="ignore"):
            low, high = (_bisect(self._rejects, end, self._mean) for end in (self._floor, 1))
        return Estimate(self._tasks.astype(np.int64), self._mean, low, high)

    def p_value(self) -> Floats:
        """Of a true mean of 0, for differences."""
        zero = np.zeros_like(self._mean)
        with np.errstate(divide="ignore", invalid="ignore"):
            tilt = _bisect(lambda tilt: ~self._tilts_past(tilt, zero), np.sign(self._mean), zero)
            z = self._mean * np.sqrt(self._n / (self._mean / tilt + self._correction))
        return np.where(self._mean == 0, 1.0, 2 * ndtr(-np.abs(z)))

    def _rejects(self, mu: Floats) -> NDArray[np.bool_]:
        gap = self._mean - mu
        largest_variance = self._n * (gap / critical_z()) ** 2 - self._correction
        return np.asarray((largest_variance > 0) & self._tilts_past(gap / largest_variance, mu))

    def _tilts_past(self, tilt: Floats, mu: Floats) -> NDArray[np.bool_]:
        """Whether it takes more than this tilt to move the mean to `mu`."""
        offsets = self._values - mu[..., None]
        remaining = (self._counts * offsets / (1 + tilt[..., None] * offsets)).sum(axis=-1)
        possible = (1 + tilt * (self._floor - mu) > 0) & (1 + tilt * (1 - mu) > 0)
        return np.asarray(possible & (remaining * tilt > 0))


def _bisect(is_outside: Callable[[Floats], NDArray[np.bool_]], start: ArrayLike, inside: Floats) -> Floats:
    """The point between `start` and `inside` at which `is_outside` turns false."""
    outside: Floats = np.where(np.isnan(inside), np.nan, start)
    for _ in range(34):
        middle = (outside + inside) / 2
        moved = is_outside(middle)
        outside, inside = np.where(moved, middle, outside), np.where(moved, inside, middle)
    return outside


def _tally(values: Floats) -> tuple[Floats, Floats]:
    """Each sample's distinct values with their counts, since thousands of tasks have only a few scores."""
    rows = np.sort(values.reshape(int(np.prod(values.shape[:-1])), values.shape[-1]), axis=-1)
    known = ~np.isnan(rows)
    rows[~known] = 0
    column = np.cumsum(np.diff(rows, axis=-1, prepend=rows[:, :1]) != 0, axis=-1)
    width = int(column.max(initial=0)) + 1
    place = (column + width * np.arange(len(rows))[:, None]).ravel()
    distinct = np.zeros(len(rows) * width)
    distinct[place] = rows.ravel()
    counts = np.bincount(place, known.ravel(), len(distinct)).astype(float)
    shape = (*values.shape[:-1], width)
    return distinct.reshape(shape), counts.reshape(shape)
