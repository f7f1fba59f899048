"""Whether a verdict depends on trials that a failure touched.

Each such trial has a range: the scores that it might have had without the failure. So each task has a
lowest and a highest difference between two cells. A verdict survives if the test gives it again at both of
those extremes. This assumes nothing about why the trials failed, as with Manski's worst-case bounds for
missing data. A few failures move a gap by a few points, and so leave a wide gap standing.
"""

import numpy as np
from numpy.typing import ArrayLike

from evalcore.stats.intervals import FIRST_LOOK, Booleans, Floats, Method, holm, verdicts


def verdicts_survive(
    as_scored: ArrayLike, lowest: ArrayLike, highest: ArrayLike, margin: float, method: Method = FIRST_LOOK
) -> Booleans:
    """For each pair of one family. The arguments are differences, with a row for each pair."""
    gap, p_as_scored = method.gap_and_p_value(as_scored)
    verdict = verdicts(gap, holm(p_as_scored), margin)
    survives = np.full(len(verdict), True)
    for extreme in (lowest, highest):
        gap, p_at_extreme = method.gap_and_p_value(extreme)
        p_adjusted = _adjusted_one_at_a_time(p_as_scored, p_at_extreme)
        survives &= verdicts(gap, p_adjusted, margin) == verdict
    return survives


def _adjusted_one_at_a_time(p_as_scored: Floats, p_at_extreme: Floats) -> Floats:
    """Each pair at its extreme among the others as scored, so that its doubt does not spread to them."""
    adjusted = holm(p_as_scored)
    for pair in np.flatnonzero(p_at_extreme != p_as_scored):
        family = p_as_scored.copy()
        family[pair] = p_at_extreme[pair]
        adjusted[pair] = holm(family)[pair]
    return adjusted
