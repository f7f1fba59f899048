"""Cells compared in pairs, on the tasks that both scored.

Every verdict of the reports comes from here, so this is where one that failures or the judge's errors may
have decided is withdrawn. `caveat` says why a pair is `undecided` whatever its p: one of `DOUBTS`, or
`Unranked`.
"""

from collections.abc import Hashable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from evalcore.results.cells import CellResults, TaskIndex, gap_range, index_of
from evalcore.results.frames import Trouble
from evalcore.results.judge_check import judge_problem
from evalcore.results.labels import NO_CORRECTED_GAP, corrected_gap_columns
from evalcore.results.rankings import grouped, ranking_groups, tasks_with_different_gold
from evalcore.stats.betting import strictest
from evalcore.stats.intervals import Booleans, Floats, Method, compare
from evalcore.stats.sensitivity import verdicts_survive
from evalcore.store.manifest import AXES, Axis

_TEST_COLUMNS = ["tasks", "diff", "ci_low", "ci_high", "p_adjusted", "verdict"]
_COLUMNS = ["a", "b", *_TEST_COLUMNS, "axis", "complete", "caveat", *NO_CORRECTED_GAP]
_OPPOSITE = {"better": "worse", "worse": "better"}

_COMPARED: tuple[Axis, ...] = (*AXES, "filters")

IN_DOUBT = "in doubt"
NOT_BORNE_OUT = "not borne out"
JUDGE_IN_DOUBT = "judge in doubt"
JUDGE_DOUBTS = (NOT_BORNE_OUT, JUDGE_IN_DOUBT)
DOUBTS = (IN_DOUBT, *JUDGE_DOUBTS)


class _Pair(NamedTuple):
    a: CellResults
    b: CellResults
    axis: Axis
    untested_reason: str

    def family(self) -> Hashable:
        return _comparison_family(self.a, self.b, self.axis), self.untested_reason, self.is_raced

    @property
    def is_raced(self) -> bool:
        """Whether both are entrants of one race, whose rule then gives the verdict."""
        a = self.a.standing
        b = self.b.standing
        return bool(a and b and a.replay is b.replay and a.entrant is not None and b.entrant is not None)


def comparisons_frame(cells: Sequence[CellResults], margin: float) -> pd.DataFrame:
    """A row for each pair that differs in one axis, and was graded against the same gold."""
    pairs = _pairs(cells)
    if not pairs:
        return pd.DataFrame(columns=_COLUMNS)
    scores = pd.DataFrame({cell.label: cell.task_scores() for cell in cells})
    frames = [_family_frame(family, scores, margin) for family in grouped(pairs, _Pair.family)]
    return _without_doubtful_verdicts(pd.concat(frames, ignore_index=True)[_COLUMNS], cells)


def compare_pairs(
    scores: pd.DataFrame, pairs: Sequence[tuple[str, str]], margin: float, index: TaskIndex, method: Method
) -> pd.DataFrame:
    """One family of comparisons, from a frame with a row for each task and a column for each cell."""
    result = compare(_differences(scores, pairs, index), margin, method)
    labels = pd.DataFrame(pairs, columns=["a", "b"])
    return labels.assign(**result._asdict()).round({"diff": 10})


def pairs_of(comparisons: pd.DataFrame, label: str) -> pd.DataFrame:
    """The pairs that hold a cell, turned so that it is `a`, and indexed by the other cell."""
    as_a = comparisons[comparisons["a"] == label]
    as_b = comparisons[comparisons["b"] == label]
    turned = as_b.assign(a=as_b["b"], b=as_b["a"])
    for prefix in ("", "corrected_"):
        if f"{prefix}diff" in as_b:
            turned[f"{prefix}diff"] = 0 - as_b[f"{prefix}diff"]  # negating would turn 0 into -0
            turned[f"{prefix}ci_low"] = -as_b[f"{prefix}ci_high"]
            turned[f"{prefix}ci_high"] = -as_b[f"{prefix}ci_low"]
            turned[f"{prefix}verdict"] = as_b[f"{prefix}verdict"].replace(_OPPOSITE)
    return pd.concat([as_a, turned]).set_index("b")


def _pairs(cells: Sequence[CellResults]) -> list[_Pair]:
    reasons = {cell: cell.unranked for cell in cells}
    pairs = []
    for a, b in combinations(cells, 2):
        axis = differing_axis(a, b)
        if axis and not tasks_with_different_gold(a, b):
            pairs.append(_Pair(a, b, axis, str(reasons[a] or reasons[b] or "")))
    return pairs


def _family_frame(family: list[_Pair], scores: pd.DataFrame, margin: float) -> pd.DataFrame:
    first = family[0]
    index = index_of(cell for pair in family for cell in (pair.a, pair.b))
    method = strictest(cell.method for pair in family for cell in (pair.a, pair.b))
    frame = compare_pairs(scores, _labels(family), margin, index, method)
    frame = frame.assign(axis=first.axis, complete=not first.untested_reason, caveat=first.untested_reason)
    frame = frame.assign(**corrected_gap_columns([(pair.a, pair.b) for pair in family], margin, method))
    if first.untested_reason:
        frame = frame.assign(p_adjusted=np.nan, verdict="undecided")
    elif first.is_raced:
        verdicts, caveats = zip(*map(_verdict_of_the_race, family), strict=True)
        frame = frame.assign(p_adjusted=np.nan, verdict=list(verdicts), caveat=list(caveats))
    else:
        in_doubt = ~_survive_their_trouble(family, scores, margin, index, method) & (frame["tasks"] > 0)
        frame.loc[in_doubt, ["verdict", "caveat"]] = ["undecided", IN_DOUBT]
    if first.axis == "dataset":  # two datasets seldom share a task
        frame = frame[frame["tasks"] > 0]
    return frame


def _verdict_of_the_race(pair: _Pair) -> tuple[str, str]:
    """With its caveat. A vendor is better only than one that it dropped."""
    ways = (("better", pair.a.standing, pair.b.standing), ("worse", pair.b.standing, pair.a.standing))
    for verdict, winner, loser in ways:
        if winner and loser and loser.drop and winner.entrant in loser.drop.by:
            return (verdict, "") if winner.entrant in loser.drop.beyond_doubt_by else ("undecided", IN_DOUBT)
    return "undecided", ""


def _survive_their_trouble(
    family: list[_Pair], scores: pd.DataFrame, margin: float, index: TaskIndex, method: Method
) -> Booleans:
    cells = {cell for pair in family for cell in (pair.a, pair.b)}
    if not any(cell.trials[list(Trouble)].any(axis=None) for cell in cells):
        return np.full(len(family), True)
    ranges = [gap_range(pair.a, pair.b) for pair in family]
    lowest = [index.group_means(low.reindex(scores.index)) for low, _ in ranges]
    highest = [index.group_means(high.reindex(scores.index)) for _, high in ranges]
    return verdicts_survive(_differences(scores, _labels(family), index), lowest, highest, margin, method)


def _differences(scores: pd.DataFrame, pairs: Sequence[tuple[str, str]], index: TaskIndex) -> Floats:
    """A row for each pair. Rounded, so that sums of thirds which are equal count as equal."""
    firsts = scores[[a for a, _ in pairs]].to_numpy(dtype=float)
    seconds = scores[[b for _, b in pairs]].to_numpy(dtype=float)
    by_task = pd.DataFrame((firsts - seconds).round(12), index=scores.index)
    return index.group_means(by_task).to_numpy().T


def _labels(family: list[_Pair]) -> list[tuple[str, str]]:
    return [(pair.a.label, pair.b.label) for pair in family]


def differing_axis(a: CellResults, b: CellResults) -> Axis | None:
    """The one axis in which two cells differ, if there is just one and the same judge scored both."""
    if a.judge.scoring_key != b.judge.scoring_key:
        return None
    axes = [axis for axis in _COMPARED if _variant(a, axis) != _variant(b, axis)]
    if axes == ["filters"] and a.is_baseline:  # with no search to filter, they share their trials
        return None
    both_use_a_model = a.entry.names["model"] and b.entry.names["model"]
    if not both_use_a_model:
        axes = [axis for axis in axes if axis != "model"]
    return axes[0] if len(axes) == 1 else None


def _comparison_family(a: CellResults, b: CellResults, axis: Axis) -> Hashable:
    """Equal for the pairs that answer one question, whose p-values are therefore adjusted together."""
    shared = [_variant(a, other) or _variant(b, other) for other in _COMPARED if other != axis]
    return axis, a.judge.scoring_key, *shared


def _variant(cell: CellResults, axis: Axis) -> str:
    return cell.entry.variants.get(axis, "")


def _without_doubtful_verdicts(pairs: pd.DataFrame, cells: Sequence[CellResults]) -> pd.DataFrame:
    """Where a gap is corrected, the labels decide whether its verdict stands, however the judge looks."""
    pairs = pairs.copy()
    is_corrected = pairs["corrected_verdict"] != ""
    has_caveat = pairs["caveat"] != ""
    pairs.loc[is_corrected & has_caveat, "corrected_verdict"] = "undecided"  # labels cannot undo a failure

    is_unconfirmed = (pairs["verdict"] != "undecided") & (pairs["verdict"] != pairs["corrected_verdict"])
    shows_a_winner = pairs["corrected_verdict"].isin(["better", "worse"])
    is_reversed = shows_a_winner & (np.sign(pairs["corrected_diff"]) != np.sign(pairs["diff"]))
    not_borne_out = is_corrected & (is_unconfirmed | is_reversed)
    pairs.loc[not_borne_out, ["verdict", "caveat"]] = ["undecided", NOT_BORNE_OUT]

    suspects = [cell.label for group in ranking_groups(cells) if judge_problem(group) for cell in group]
    has_suspect = pairs["a"].isin(suspects) | pairs["b"].isin(suspects)
    pairs.loc[has_suspect & ~is_corrected & ~has_caveat, ["verdict", "caveat"]] = [
        "undecided",
        JUDGE_IN_DOUBT,
    ]
    return pairs
