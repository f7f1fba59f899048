"""What a win rate would be if the two sides were equally long."""

import math

import numpy as np
from numpy.typing import ArrayLike


def length_advantage(length: int, opponents_length: int) -> float:
    """From -1 to 1. It is 0 at equal lengths, and levels off, so that one huge answer cannot lead the fit."""
    return math.tanh(math.log(max(length, 1) / max(opponents_length, 1)))


def win_rate_at_equal_length(points: ArrayLike, advantages: ArrayLike) -> float:
    """The intercept of a least-squares line through a value of each for every task.

    It is NaN for a side that is always the longer or always the shorter, since nothing then tells its length
    from its quality.
    """
    x = np.asarray(advantages, dtype=float)
    y = np.asarray(points, dtype=float)
    if x.size == 0 or x.min() > 0 or x.max() < 0:
        return math.nan
    if not x.any():
        return float(y.mean())
    _, intercept = np.polyfit(x, y, deg=1)
    return float(np.clip(intercept, 0, 1))
