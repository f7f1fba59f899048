"""One test for the mean of bounded scores, from which every interval, p-value and verdict follows.

It is a score test: a supposed mean is judged by the variance that the tasks would have if it were true.
For pass or fail, that gives Wilson's interval for one cell, and McNemar's test with Tango's interval for a
pair. Owen's empirical likelihood supplies that variance for fractions, such as means over repeats. Putting
the two together is this project's own step, which the simulations in `docs/reference/statistics.md` check.

A supposed mean μ of n values is rejected when

    n (mean - μ)² / (V(μ) + s² / n) > 1.96²

V(μ) is the variance of the likeliest distribution whose mean is μ. That distribution reweights the observed
values, and may put weight on the ends of the range: 0 and 1 for scores, or -1 and 1 for gaps. s² is the
sample variance, and its small term keeps coverage above 90% at ten tasks.

A worked example. Of 10 tasks, 8 are right: the mean is 0.8, and the sample variance s² is 0.178. Could the
true score be 0.45? Pass-or-fail scores with that mean have the variance V = 0.45 * 0.55 = 0.2475, so

    z² = n (mean - 0.45)² / (V + s² / n) = 10 * 0.1225 / (0.2475 + 0.0178) = 4.62

That is over 1.96² = 3.84, so 0.45 is rejected. 0.5 gives 3.36, and is not. The interval is every mean that
is not rejected: 0.480 to 0.954. Without the small term s² / n it would be Wilson's, 0.490 to 0.943.

Every function takes tasks along the last axis, with NaN for a task that has no score, and any number of
samples along the others.
"""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Booleans: TypeAlias = NDArray[np.bool_]

ALPHA = 0.05
_HALVINGS = 34  # which find a point to ten decimal places

_erfc = np.vectorize(math.erfc, otypes=[float])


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


class Method(Hashable, Protocol):
    """A way to test means. Which one is valid depends on how the number of tasks came about."""

    def estimate(self, scores: ArrayLike) -> Estimate:
        """The mean of scores from 0 to 1, with its interval."""

    def gap_and_p_value(self, differences: ArrayLike) -> tuple[Estimate, Floats]:
        """The mean of differences from -1 to 1, with its interval, and that pair's own p of no gap."""


@dataclass(frozen=True)
class FixedSize:
    """The score test. A run that is extended is tested at each further look at half the level before."""

    look: int = 1
    shared_by: float = 1  # so many tests, each of which gets its part of the level

    @property
    def level(self) -> float:
        return ALPHA * 0.5 ** (self.look - 1) / self.shared_by

    def estimate(self, scores: ArrayLike) -> Estimate:
        return _Sample(scores, floor=0, level=self.level).estimate()

    def gap_and_p_value(self, differences: ArrayLike) -> tuple[Estimate, Floats]:
        """p is scaled up as the level falls, so that it is always read against `ALPHA`."""
        sample = _Sample(differences, floor=-1, level=self.level)
        return sample.estimate(), np.minimum(sample.p_value() * (ALPHA / self.level), 1)


FIRST_LOOK = FixedSize()


def estimate(scores: ArrayLike) -> Estimate:
    """The mean of scores from 0 to 1, with its 95% interval, for a number of tasks chosen beforehand."""
    return FIRST_LOOK.estimate(scores)


def compare(differences: ArrayLike, margin: float, method: Method = FIRST_LOOK) -> Comparison:
    """Judge per-task differences. The pairs of one family lie along the last axis but one."""
    gap, p_values = method.gap_and_p_value(differences)
    p_adjusted = holm(p_values)
    return Comparison(gap.tasks, gap.mean, gap.low, gap.high, p_adjusted, verdicts(gap, p_adjusted, margin))


def verdicts(gap: Estimate, p_adjusted: Floats, margin: float) -> NDArray[np.str_]:
    """Equivalent comes first: a gap that is real, but too small to matter, is no reason to pay more."""
    equivalent = (gap.low > -margin) & (gap.high < margin)
    significant = p_adjusted < ALPHA
    better = significant & (gap.mean > 0)
    worse = significant & (gap.mean < 0)
    return np.select([equivalent, better, worse], ["equivalent", "better", "worse"], "undecided")


def holm(p_values: ArrayLike) -> Floats:
    """Holm's adjustment along the last axis. A NaN is no test, and stays NaN."""
    p = np.atleast_1d(np.asarray(p_values, dtype=float))
    order = np.argsort(p, axis=-1)
    ascending = np.take_along_axis(p, order, axis=-1)
    tests = np.isfinite(p).sum(axis=-1, keepdims=True)
    tests_left = tests - np.arange(p.shape[-1])
    stepped = np.maximum.accumulate(ascending * tests_left, axis=-1)
    adjusted = np.take_along_axis(np.minimum(stepped, 1), np.argsort(order, axis=-1), axis=-1)
    return adjusted.reshape(np.shape(p_values))


def critical_z(comparisons: int = 1, level: float = ALPHA) -> float:
    """What the most significant of so many two-sided tests has to exceed."""
    return -normal_quantile(level / 2 / max(comparisons, 1))


class _Sample:
    """Values between `floor` and 1.

    The likeliest distribution with a supposed mean `mu` divides each value's weight by
    `1 + tilt * (value - mu)`, and puts any weight left over on the end of the range. Its variance is
    `(mean - mu) / tilt`. The tilt is the Lagrange multiplier of empirical likelihood.
    """

    def __init__(self, values: ArrayLike, floor: float, level: float) -> None:
        self._floor = floor
        self._critical_z = critical_z(level=level)
        self._values, self._counts = distinct_with_counts(np.asarray(values, dtype=float))
        self._tasks = self._counts.sum(axis=-1)
        self._n = np.where(self._tasks > 0, self._tasks, np.nan)
        self._mean = (self._counts * self._values).sum(axis=-1) / self._n
        deviations = self._values - self._mean[..., None]
        squares = (self._counts * deviations**2).sum(axis=-1)
        # The term s² / n. Without it, coverage dips under 90% at ten tasks.
        self._correction = squares / self._n / np.maximum(self._n - 1, 1)

    def estimate(self) -> Estimate:
        with np.errstate(divide="ignore", invalid="ignore"):
            low = bisect(self._rejects, start=self._floor, inside=self._mean)
            high = bisect(self._rejects, start=1, inside=self._mean)
        return Estimate(self._tasks.astype(np.int64), self._mean, low, high)

    def p_value(self) -> Floats:
        """Of a true mean of 0, for differences."""
        zero = np.zeros_like(self._mean)

        def is_enough(tilt: Floats) -> Booleans:
            return ~self._needs_more_tilt(tilt, zero)

        with np.errstate(divide="ignore", invalid="ignore"):
            tilt = bisect(is_enough, start=np.sign(self._mean), inside=zero)
            variance = self._mean / tilt + self._correction
            z = self._mean * np.sqrt(self._n / variance)
        return np.where(self._mean == 0, 1.0, 2 * normal_cdf(-np.abs(z)))

    def _rejects(self, mu: Floats) -> Booleans:
        """Whether the variance at `mu` is too small to explain how far the sample's mean is from it."""
        gap = self._mean - mu
        variance_needed = self._n * (gap / self._critical_z) ** 2 - self._correction
        has_less_variance = self._needs_more_tilt(gap / variance_needed, mu)
        return np.asarray((variance_needed > 0) & has_less_variance)

    def _needs_more_tilt(self, tilt: Floats, mu: Floats) -> Booleans:
        """Whether it takes more than this tilt to move the mean to `mu`."""
        offsets = self._values - mu[..., None]
        left_to_move = (self._counts * offsets / (1 + tilt[..., None] * offsets)).sum(axis=-1)
        floor_has_weight = 1 + tilt * (self._floor - mu) > 0
        top_has_weight = 1 + tilt * (1 - mu) > 0
        return np.asarray(floor_has_weight & top_has_weight & (left_to_move * tilt > 0))


def bisect(is_outside: Callable[[Floats], Booleans], start: ArrayLike, inside: Floats) -> Floats:
    """The point between `start` and `inside` at which `is_outside` turns false."""
    outside: Floats = np.where(np.isnan(inside), np.nan, start)
    for _ in range(_HALVINGS):
        middle = (outside + inside) / 2
        middle_is_outside = is_outside(middle)
        outside = np.where(middle_is_outside, middle, outside)
        inside = np.where(middle_is_outside, inside, middle)
    return outside


def distinct_with_counts(values: Floats) -> tuple[Floats, Floats]:
    """Each sample's distinct values with their counts, since thousands of tasks have only a few scores."""
    samples = int(np.prod(values.shape[:-1]))
    rows = np.sort(values.reshape(samples, values.shape[-1]), axis=-1)
    known = ~np.isnan(rows)
    rows[~known] = 0
    starts_new_value = np.diff(rows, axis=-1, prepend=rows[:, :1]) != 0
    column = np.cumsum(starts_new_value, axis=-1)
    width = int(column.max(initial=0)) + 1
    flat_place = (column + width * np.arange(samples)[:, None]).ravel()
    distinct = np.zeros(samples * width)
    distinct[flat_place] = rows.ravel()
    counts = np.bincount(flat_place, known.ravel(), len(distinct)).astype(float)
    shape = (*values.shape[:-1], width)
    return distinct.reshape(shape), counts.reshape(shape)


def normal_cdf(z: ArrayLike) -> NDArray[np.float64]:
    """The chance of a value below `z`. It keeps its precision far into the lower tail."""
    with np.errstate(invalid="ignore"):  # an unknown `z` gives an unknown chance
        return np.asarray(_erfc(-np.asarray(z) / math.sqrt(2)) / 2)


def normal_quantile(chance: float) -> float:
    """The inverse of `normal_cdf`, for a chance above 0 and below 1."""
    return NormalDist().inv_cdf(chance)
