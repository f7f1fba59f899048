"""Cells compared in pairs, on the tasks that both scored.

Every verdict of the reports comes from here, so this is where one that doubtful trials or the judge's
errors may have decided is withdrawn. `caveat` says why a pair is `undecided` whatever its p: one of
`DOUBTS`, or `Unranked`.
"""

from collections.abc import Hashable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from evalcore.results.cells import CellResults, index_of
from evalcore.results.gaps import TRIAL_COLUMNS, Gaps, Pairs
from evalcore.results.judge_check import judge_problem
from evalcore.results.labels import NO_CORRECTED_GAP, corrected_gap_columns, label_columns
from evalcore.results.rankings import grouped, tasks_with_different_gold
from evalcore.stats.betting import strictest
from evalcore.stats.intervals import Method, compare
from evalcore.stats.sensitivity import verdicts_survive
from evalcore.store.manifest import AXES, Axis

_TEST_COLUMNS = ["tasks", "diff", "ci_low", "ci_high", "p_adjusted", "verdict"]
_COLUMNS = ["a", "b", *_TEST_COLUMNS, "axis", "complete", "caveat", *NO_CORRECTED_GAP]
_OPPOSITE = {"better": "worse", "worse": "better"}

COMPARED: tuple[Axis, ...] = (*AXES, "filters")

IN_DOUBT = "in doubt"
NOT_BORNE_OUT = "not borne out"
JUDGE_IN_DOUBT = "judge in doubt"
JUDGE_DOUBTS = (NOT_BORNE_OUT, JUDGE_IN_DOUBT)
DOUBTS = (IN_DOUBT, *JUDGE_DOUBTS)


class _Pair(NamedTuple):
    a: CellResults
    b: CellResults
    axes: tuple[Axis, ...]  # in which they differ
    ranking: int | None  # the number of the one that holds both

    @property
    def untested_reason(self) -> str:
        return str(self.a.unranked or self.b.unranked or "")

    def family(self) -> Hashable:
        """Equal for the pairs that answer one question, whose p-values are therefore adjusted together.

        A question is about one axis, with the others held still. The rest of a ranking's pairs are one more.
        """
        question: Hashable = None
        if len(self.axes) == 1:
            others = [axis for axis in COMPARED if axis not in self.axes]
            shared = [_variant(self.a, axis) or _variant(self.b, axis) for axis in others]
            question = (self.axes, self.a.judge.scoring_key, *shared)
        return question, self.ranking, self.untested_reason, self.is_raced

    @property
    def is_raced(self) -> bool:
        """Whether both are entrants of one race, whose rule then gives the verdict."""
        a = self.a.standing
        b = self.b.standing
        return bool(a and b and a.replay is b.replay and a.entrant is not None and b.entrant is not None)


def comparisons_frame(
    cells: Sequence[CellResults], rankings: Sequence[Sequence[CellResults]], margin: float
) -> pd.DataFrame:
    """A row for each pair of a ranking, and for each other pair that differs in one axis and not in gold."""
    pairs = _pairs(cells, rankings)
    if not pairs:
        return pd.DataFrame(columns=_COLUMNS)
    by_ranking = [gaps_of(ranking) for ranking in rankings]
    frames = []
    for family in grouped(pairs, _Pair.family):
        number = family[0].ranking
        members = list(dict.fromkeys(cell for pair in family for cell in (pair.a, pair.b)))
        gaps = gaps_of(members) if number is None else by_ranking[number]
        frames.append(_family_frame(family, gaps, margin, strictest(cell.method for cell in members)))
    return _without_doubtful_verdicts(pd.concat(frames, ignore_index=True)[_COLUMNS], rankings)


def gaps_of(cells: Sequence[CellResults]) -> Gaps:
    trials = [cell.trials for cell in cells]
    columns = TRIAL_COLUMNS
    if cells[0].store.labels.scores:
        trials = [cell.trials.assign(**label_columns(cell)) for cell in cells]
        columns = [*columns, "label", "unlabelled"]
    return Gaps(pd.concat(each[columns] for each in trials), index_of(cells).group_numbers())


def compare_family(gaps: Gaps, pairs: Pairs, margin: float, method: Method) -> pd.DataFrame:
    """A verdict stands only if it is the same whatever the doubtful trials had scored."""
    if not pairs:
        return pd.DataFrame(columns=_COLUMNS)
    differences = gaps.as_scored(pairs)
    result = compare(differences, margin, method)
    in_doubt = np.full(len(pairs), False)
    if gaps.has_doubt:
        in_doubt = ~verdicts_survive(differences, *gaps.extremes(pairs), margin, method) & (result.tasks > 0)
    columns = {
        "a": [a for a, _ in pairs],
        "b": [b for _, b in pairs],
        **result._asdict(),
        "diff": result.diff.round(10),
        "verdict": np.where(in_doubt, "undecided", result.verdict),
        "caveat": np.where(in_doubt, IN_DOUBT, ""),
        **corrected_gap_columns(gaps, pairs, margin, method),
    }
    return pd.DataFrame(columns)


def turned(pairs: pd.DataFrame) -> pd.DataFrame:
    """The same pairs, with `b` as `a`."""
    columns = {"a": pairs["b"], "b": pairs["a"]}
    for prefix in ("", "corrected_"):
        columns[f"{prefix}diff"] = 0 - pairs[f"{prefix}diff"]  # negating would turn 0 into -0
        columns[f"{prefix}ci_low"] = -pairs[f"{prefix}ci_high"]
        columns[f"{prefix}ci_high"] = -pairs[f"{prefix}ci_low"]
        columns[f"{prefix}verdict"] = pairs[f"{prefix}verdict"].replace(_OPPOSITE)
    return pairs.assign(**columns)


def _pairs(cells: Sequence[CellResults], rankings: Sequence[Sequence[CellResults]]) -> list[_Pair]:
    numbers = {cell: number for number, ranking in enumerate(rankings) for cell in ranking}
    pairs = []
    for a, b in combinations(cells, 2):
        if a.judge.scoring_key != b.judge.scoring_key:
            continue
        axes = differing_axes(a, b)
        if axes == ("filters",) and a.is_baseline:  # with no search to filter, they share their trials
            continue
        if numbers[a] == numbers[b]:
            pairs.append(_Pair(a, b, axes, numbers[a]))
        elif len(axes) == 1 and not tasks_with_different_gold(a, b):
            pairs.append(_Pair(a, b, axes, None))
    return pairs


def _family_frame(family: list[_Pair], gaps: Gaps, margin: float, method: Method) -> pd.DataFrame:
    first = family[0]
    frame = compare_family(gaps, [(pair.a.label, pair.b.label) for pair in family], margin, method)
    frame = frame.assign(axis=["+".join(pair.axes) for pair in family], complete=not first.untested_reason)
    if first.untested_reason:
        frame = frame.assign(p_adjusted=np.nan, verdict="undecided", caveat=first.untested_reason)
    elif first.is_raced:
        verdicts, caveats = zip(*map(_verdict_of_the_race, family), strict=True)
        frame = frame.assign(p_adjusted=np.nan, verdict=list(verdicts), caveat=list(caveats))
    if first.axes == ("dataset",):  # two datasets seldom share a task
        frame = frame[frame["tasks"] > 0]
    return frame


def _verdict_of_the_race(pair: _Pair) -> tuple[str, str]:
    """With its caveat. A vendor is better only than one that it dropped."""
    ways = (("better", pair.a.standing, pair.b.standing), ("worse", pair.b.standing, pair.a.standing))
    for verdict, winner, loser in ways:
        if winner and loser and loser.drop and winner.entrant in loser.drop.by:
            return (verdict, "") if winner.entrant in loser.drop.beyond_doubt_by else ("undecided", IN_DOUBT)
    return "undecided", ""


def differing_axes(a: CellResults, b: CellResults) -> tuple[Axis, ...]:
    """A solver that uses no model does not differ in that too."""
    both_use_a_model = a.entry.names["model"] and b.entry.names["model"]
    axes = [axis for axis in COMPARED if axis != "model" or both_use_a_model]
    return tuple(axis for axis in axes if _variant(a, axis) != _variant(b, axis))


def _variant(cell: CellResults, axis: Axis) -> str:
    return cell.entry.variants.get(axis, "")


def _without_doubtful_verdicts(
    pairs: pd.DataFrame, rankings: Sequence[Sequence[CellResults]]
) -> pd.DataFrame:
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

    suspects = [cell.label for group in rankings if judge_problem(group) for cell in group]
    has_suspect = pairs["a"].isin(suspects) | pairs["b"].isin(suspects)
    pairs.loc[has_suspect & ~is_corrected & ~has_caveat, ["verdict", "caveat"]] = [
        "undecided",
        JUDGE_IN_DOUBT,
    ]
    return pairs
