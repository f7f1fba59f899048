"""The standard normal distribution, for numbers and arrays. Importing SciPy would slow every summary."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

_erfc = np.vectorize(math.erfc, otypes=[float])


def cdf(z: ArrayLike) -> NDArray[np.float64]:
    """The chance of a value below `z`. It keeps its precision far into the lower tail."""
    with np.errstate(invalid="ignore"):  # an unknown `z` gives an unknown chance
        return np.asarray(_erfc(-np.asarray(z) / math.sqrt(2)) / 2)


def quantile(chance: float) -> float:
    """The inverse of `cdf`, for a chance above 0 and below 1."""
    return NormalDist().inv_cdf(chance)
