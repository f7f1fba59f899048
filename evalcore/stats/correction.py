"""A judge's scores, corrected by a person's labels on a random sample of the tasks.

The judge's mean over all tasks is moved by its error on the labelled ones, and is trusted only as far as it
follows the labels. That is PPI++. A few imagined disagreements are added, as Agresti and Coull add imagined
trials, or the interval would collapse whenever a small sample happened to hold no error. Their weights were
chosen by simulation, so the coverage is measured and not proved.

As in `intervals.py`, tasks lie along the last axis. `labels` is NaN for a task that has none, and `judged`
for a task that has no score. A result's `tasks` counts the labelled ones.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evalcore.stats.intervals import (
    ALPHA,
    FIRST_LOOK,
    Comparison,
    Estimate,
    FixedSize,
    Floats,
    critical_z,
    holm,
    normal_cdf,
    verdicts,
)

FEWEST_LABELS = 30  # tasks; with fewer there is no correction


class _Imagined(NamedTuple):
    labels: tuple[int, ...]
    judged: tuple[int, ...]
    weight: float  # of each pair, where a real one weighs 1


_FOR_A_SCORE = _Imagined(labels=(1, 0), judged=(0, 1), weight=1.5)
_FOR_A_GAP = _Imagined(labels=(1, -1, 0, 0), judged=(0, 0, 1, -1), weight=0.5)


def corrected_estimate(judged: ArrayLike, labels: ArrayLike, method: FixedSize = FIRST_LOOK) -> Estimate:
    """The score that labels on every task would give, with its 95% interval."""
    fit = _Fit(judged, labels, _FOR_A_SCORE)
    return fit.choose(fit.estimate(method.level, floor=0), if_all_labelled=method.estimate(fit.labels))


def corrected_comparison(
    judged: ArrayLike, labels: ArrayLike, margin: float, method: FixedSize = FIRST_LOOK
) -> Comparison:
    """The same for per-task differences. The pairs of one family lie along the last axis but one."""
    fit = _Fit(judged, labels, _FOR_A_GAP)
    gap_by_labels, p_by_labels = method.gap_and_p_value(fit.labels)
    gap = fit.choose(fit.estimate(method.level, floor=-1), if_all_labelled=gap_by_labels)
    p_adjusted = holm(fit.choose_value(fit.p_value(method.level), if_all_labelled=p_by_labels))
    return Comparison(gap.tasks, gap.mean, gap.low, gap.high, p_adjusted, verdicts(gap, p_adjusted, margin))


class _Fit:
    """The weighted regression of the labels on the judge's scores."""

    def __init__(self, judged: ArrayLike, labels: ArrayLike, imagined: _Imagined) -> None:
        judged = np.asarray(judged, dtype=float)
        is_scored = ~np.isnan(judged)
        self.labels = np.where(is_scored, np.asarray(labels, dtype=float), np.nan)
        is_labelled = ~np.isnan(self.labels)
        self._tasks = is_scored.sum(axis=-1)
        self._labelled: NDArray[np.int64] = is_labelled.sum(axis=-1)

        weights = _extended(is_labelled, [imagined.weight] * len(imagined.labels))
        label_values = _extended(self.labels, imagined.labels)
        judge_values = _extended(judged, imagined.judged)
        total_weight = weights.sum(axis=-1)
        label_mean = _mean(label_values, weights)
        judge_mean = _mean(judge_values, weights)
        label_offsets = label_values - label_mean[..., None]
        judge_offsets = judge_values - judge_mean[..., None]

        slope = _mean(label_offsets * judge_offsets, weights) / _mean(judge_offsets**2, weights)
        trust = np.maximum(slope, 0)
        residuals = label_offsets - trust[..., None] * judge_offsets
        overall = _mean(judged, is_scored)
        with np.errstate(divide="ignore", invalid="ignore"):
            variance_from_labels = _mean(residuals**2, weights) / (total_weight - 2)
            variance_from_tasks = _mean((judged - overall[..., None]) ** 2, is_scored) / (self._tasks - 1)

        self._standard_error = np.sqrt(trust**2 * variance_from_tasks + variance_from_labels)
        self._centre = label_mean + trust * (overall - judge_mean)
        unseen = overall - _mean(judged, is_labelled)
        self._point = _mean(self.labels, is_labelled) + _real_trust(judged, self.labels) * unseen

    def estimate(self, level: float, floor: float) -> Estimate:
        half_width = critical_z(level=level) * self._standard_error
        low = np.minimum(self._centre - half_width, self._point)
        high = np.maximum(self._centre + half_width, self._point)
        return Estimate(self._labelled, *np.clip([self._point, low, high], floor, 1))

    def p_value(self, level: float) -> Floats:
        """Scaled as `FixedSize` scales it."""
        p = 2 * normal_cdf(-np.abs(self._centre) / self._standard_error)
        return np.minimum(p * (ALPHA / level), 1)

    def choose(self, fitted: Estimate, if_all_labelled: Estimate) -> Estimate:
        return Estimate(
            self._labelled,
            self.choose_value(fitted.mean, if_all_labelled.mean),
            self.choose_value(fitted.low, if_all_labelled.low),
            self.choose_value(fitted.high, if_all_labelled.high),
        )

    def choose_value(self, fitted: Floats, if_all_labelled: Floats) -> Floats:
        """Where every task is labelled, the usual test on the labels needs no judge and no fewest number."""
        if_some_labelled = np.where(self._labelled >= FEWEST_LABELS, fitted, np.nan)
        all_labelled = (self._labelled == self._tasks) & (self._tasks > 0)
        return np.where(all_labelled, if_all_labelled, if_some_labelled)


def _real_trust(judged: Floats, labels: Floats) -> Floats:
    """The slope without the imagined disagreements, so that labels which all agree move no score."""
    is_labelled = ~np.isnan(labels)
    offsets = (judged - _mean(judged, is_labelled)[..., None]).round(12)
    spread = _mean(offsets**2, is_labelled)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(spread > 0, np.clip(_mean(labels * offsets, is_labelled) / spread, 0, 1), 1)


def _extended(values: ArrayLike, more: ArrayLike) -> Floats:
    """Each sample with the same further values at its end."""
    samples = np.asarray(values, dtype=float)
    ends = np.broadcast_to(more, (*samples.shape[:-1], np.size(more)))
    return np.concatenate([samples, ends], axis=-1)


def _mean(values: Floats, weights: ArrayLike) -> Floats:
    """A value of weight 0 may be NaN."""
    weights = np.asarray(weights, dtype=float)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values * weights, axis=-1) / weights.sum(axis=-1))
