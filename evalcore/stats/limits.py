"""Whether a figure has risen by more than a limit, from one set of runs to another on the same tasks.

Each function gives every task an *excess* from -1 to 1, whose mean is 0 when the rise is just the limit.
So the paired test of `intervals.py` judges them all, and the values of one task count as one.
Values are indexed by task, and a task may have several.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from evalcore.stats.intervals import ALPHA, Method, holm

Values: TypeAlias = "pd.Series[float]"


def excess_of_mean(allowed: Values, after: Values) -> Values:
    """For shares and costs. `allowed` is the earlier values, each raised by the limit."""
    gaps = _gaps(allowed, after)
    largest = gaps.abs().max()
    return gaps / largest if largest > 0 else gaps


def excess_of_quantile(allowed: Values, after: Values, quantile: float) -> Values:
    """For waits. It counts those above a line between the two quantiles, so one long wait decides nothing."""
    line = np.sqrt(allowed.quantile(quantile) * after.quantile(quantile))
    return _gaps((allowed > line).astype(float), (after > line).astype(float))


def shown_above_zero(excesses: Sequence[Values], method: Method) -> list[bool]:
    """One family of tests, so that more cells do not mean more false alarms."""
    tests = [method.gap_and_p_value(excess) for excess in excesses]
    adjusted = holm([p_value for _, p_value in tests])
    return [bool(gap.mean > 0 and p < ALPHA) for (gap, _), p in zip(tests, adjusted, strict=True)]


def _gaps(before: Values, after: Values) -> Values:
    """Rounded, so that a rise of just the limit is no excess."""
    return (after.groupby(level=0).mean() - before.groupby(level=0).mean()).dropna().round(12)
