"""Cells compared in pairs, on the tasks that both scored."""

from collections.abc import Hashable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from evalcore.results.cells import CellResults
from evalcore.results.groups import comparison_family, differing_axis, grouped
from evalcore.stats.intervals import compare
from evalcore.store.manifest import Axis

COLUMNS = ["a", "b", "tasks", "diff", "ci_low", "ci_high", "p_adjusted", "verdict", "axis", "complete"]
_OPPOSITE = {"better": "worse", "worse": "better"}


class _Pair(NamedTuple):
    a: CellResults
    b: CellResults
    axis: Axis

    @property
    def complete(self) -> bool:
        return self.a.grades.complete and self.b.grades.complete

    def family(self) -> Hashable:
        return comparison_family(self.a, self.b, self.axis), self.complete


def comparisons_frame(cells: Sequence[CellResults], margin: float) -> pd.DataFrame:
    """A row for each pair that differs in one axis. A pair with an incomplete cell is not tested."""
    pairs = _pairs(cells)
    if not pairs:
        return pd.DataFrame(columns=COLUMNS)
    scores = pd.DataFrame({cell.label: cell.task_scores() for cell in cells})
    frames = [_family_frame(family, scores, margin) for family in grouped(pairs, _Pair.family)]
    return pd.concat(frames, ignore_index=True)


def _pairs(cells: Sequence[CellResults]) -> list[_Pair]:
    pairs = []
    for a, b in combinations(cells, 2):
        axis = differing_axis(a, b)
        if axis:
            pairs.append(_Pair(a, b, axis))
    return pairs


def _family_frame(family: list[_Pair], scores: pd.DataFrame, margin: float) -> pd.DataFrame:
    first = family[0]
    frame = compare_pairs(scores, [(pair.a.label, pair.b.label) for pair in family], margin)
    if not first.complete:
        frame = frame.assign(p_adjusted=np.nan, verdict="undecided")
    if first.axis == "dataset":  # two datasets seldom share a task
        frame = frame[frame["tasks"] > 0]
    return frame.assign(axis=first.axis, complete=first.complete)


def compare_pairs(scores: pd.DataFrame, pairs: Sequence[tuple[str, str]], margin: float) -> pd.DataFrame:
    """One family of comparisons, from a frame with a row for each task and a column for each cell."""
    firsts = [a for a, _ in pairs]
    seconds = [b for _, b in pairs]
    differences = scores[firsts].to_numpy(dtype=float) - scores[seconds].to_numpy(dtype=float)
    # Rounded, so that sums of thirds which are equal count as equal.
    result = compare(differences.T.round(12), margin)
    return pd.DataFrame({"a": firsts, "b": seconds, **result._asdict()}).round({"diff": 10})


def pairs_of(comparisons: pd.DataFrame, label: str) -> pd.DataFrame:
    """The pairs that hold a cell, turned so that it is `a`, and indexed by the other cell."""
    as_a = comparisons[comparisons["a"] == label]
    as_b = comparisons[comparisons["b"] == label]
    turned = as_b.assign(
        a=as_b["b"],
        b=as_b["a"],
        diff=0 - as_b["diff"],  # negating would turn 0 into -0
        ci_low=-as_b["ci_high"],
        ci_high=-as_b["ci_low"],
        verdict=as_b["verdict"].replace(_OPPOSITE),
    )
    return pd.concat([as_a, turned]).set_index("b")
