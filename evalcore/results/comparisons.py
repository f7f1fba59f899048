"""Cells compared in pairs, on the tasks that both scored."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from evalcore.results.cells import CellResults
from evalcore.results.groups import differing_axis, family, grouped
from evalcore.stats.intervals import compare

COLUMNS = ["a", "b", "tasks", "diff", "ci_low", "ci_high", "p_adjusted", "verdict", "axis", "complete"]
_OPPOSITE = {"better": "worse", "worse": "better"}


def comparisons_frame(cells: Sequence[CellResults], margin: float) -> pd.DataFrame:
    """A row for each pair that differs in one axis. A pair with an incomplete cell is not tested."""
    scores = pd.DataFrame({cell.label: cell.task_scores() for cell in cells})
    pairs = [(a, b, axis) for a, b in combinations(cells, 2) if (axis := differing_axis(a, b))]
    frames = []
    for members in grouped(pairs, lambda p: (family(*p), p[0].grades.complete and p[1].grades.complete)):
        a, b, axis = members[0]
        frame = compare_pairs(scores, [(a.label, b.label) for a, b, _ in members], margin)
        complete = a.grades.complete and b.grades.complete
        if not complete:
            frame = frame.assign(p_adjusted=np.nan, verdict="undecided")
        if axis == "dataset":  # two datasets seldom share a task
            frame = frame[frame["tasks"] > 0]
        frames.append(frame.assign(axis=axis, complete=complete))
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=COLUMNS)


def compare_pairs(scores: pd.DataFrame, pairs: Sequence[tuple[str, str]], margin: float) -> pd.DataFrame:
    """One family of comparisons, from a frame with a row for each task and a column for each cell."""
    a, b = [a for a, _ in pairs], [b for _, b in pairs]
    differences = scores[a].to_numpy(dtype=float) - scores[b].to_numpy(dtype=float)
    # Rounded, so that sums of thirds which are equal count as equal.
    result = compare(differences.T.round(12), margin)
    return pd.DataFrame({"a": a, "b": b, **result._asdict()}).round({"diff": 10})


def seen_from(comparisons: pd.DataFrame, label: str) -> pd.DataFrame:
    """The pairs that hold a cell, turned so that it is `a`, and indexed by the other cell."""
    turned = comparisons[comparisons["b"] == label]
    turned = turned.assign(
        a=turned["b"],
        b=turned["a"],
        diff=0 - turned["diff"],
        ci_low=-turned["ci_high"],
        ci_high=-turned["ci_low"],
        verdict=turned["verdict"].replace(_OPPOSITE),
    )
    return pd.concat([comparisons[comparisons["a"] == label], turned]).set_index("b")
