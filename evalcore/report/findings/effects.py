"""One line for each swept axis: what its best value gains over its worst, and at what price."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from evalcore.results import phrases
from evalcore.results.cells import CellResults
from evalcore.results.comparisons import COMPARED, JUDGE_DOUBTS
from evalcore.results.decision import SEARCH_COST, WHOLE_COST
from evalcore.results.gaps import known_mean
from evalcore.results.leaderboard import Leaderboard
from evalcore.stats.intervals import ALPHA, Floats
from evalcore.store.manifest import Axis
from evalcore.text import dollars

_Matches = list[tuple[CellResults, CellResults]]
"""Pairs of cells that differ only in the same two values of an axis."""


def effect_sentences(board: Leaderboard) -> Iterator[str]:
    """A sweep of vendors alone needs none: its leaderboard says it all."""
    by_axis = {axis: found for axis in COMPARED if (found := _matches(board, axis))}
    if set(by_axis) != {"vendor"}:
        for axis, contrasts in by_axis.items():
            yield _sentence(board, axis, contrasts)


def _matches(board: Leaderboard, axis: Axis) -> list[_Matches]:
    """For each two values of the axis. The no-search baseline shows nothing about a vendor or a budget."""
    is_candidate = board.decision.table["is_candidate"]
    cells = {cell.label: cell for cell in board.cells if is_candidate[cell.label]}
    pairs = board.pairs[(board.pairs["axis"] == axis) & board.pairs["complete"] & (board.pairs["tasks"] > 0)]
    by_values = defaultdict(list)
    for labels in zip(pairs["a"].tolist(), pairs["b"].tolist(), strict=True):
        if all(label in cells for label in labels):
            a, b = sorted((cells[label] for label in labels), key=lambda cell: _value(cell, axis))
            by_values[_value(a, axis), _value(b, axis)].append((a, b))
    return list(by_values.values())


def _sentence(board: Leaderboard, axis: Axis, contrasts: list[_Matches]) -> str:
    gains = [np.nanmean(_by_task(board.gaps.as_scored(_labels(matches)))) for matches in contrasts]
    widest = int(np.argmax(np.abs(gains)))
    gain = round(float(gains[widest]), 10)
    matches = contrasts[widest] if gain >= 0 else [(b, a) for a, b in contrasts[widest]]
    better, worse = _names(*matches[0], axis)
    effect = f"scores {phrases.points(abs(gain))} more than" if gain else "scores the same as"
    how_sure = _how_sure(board, matches, len(contrasts)) if gain else ""
    return f"{better} {effect} {worse}{how_sure}{_price(board, matches)}."


def _how_sure(board: Leaderboard, matches: _Matches, contrasts: int) -> str:
    """The widest of several contrasts was chosen, so its p allows for them all."""
    method = board.cells[0].method
    pairs = _labels(matches)

    def is_shown(differences: Floats) -> bool:
        gap, p_value = method.gap_and_p_value(_by_task(differences))
        return bool(gap.mean > 0 and p_value * contrasts < ALPHA)

    if not is_shown(board.gaps.as_scored(pairs)):
        return " (which could be chance)"
    lowest, _ = board.gaps.extremes(pairs)
    is_judge_doubted = board.pairs["caveat"].isin(JUDGE_DOUBTS).any()
    return "" if is_shown(lowest) and not is_judge_doubted else " (which is in doubt)"


def _price(board: Leaderboard, matches: _Matches) -> str:
    table = board.decision.table
    firsts, seconds = map(list, zip(*_labels(matches), strict=True))
    share_a_model = list(table["model"][firsts]) == list(table["model"][seconds])
    for column, for_what in ((WHOLE_COST, ""), (SEARCH_COST, " for search")):
        usd = round(float((table[column][firsts].to_numpy() - table[column][seconds].to_numpy()).mean()), 6)
        if pd.isna(usd) or (for_what and not share_a_model):
            continue
        if usd == 0:
            return f", and costs the same{for_what}"
        return f", and costs {dollars(abs(usd))} {'more' if usd > 0 else 'less'} per 1,000{for_what}"
    return ""


def _names(a: CellResults, b: CellResults, axis: Axis) -> tuple[str, str]:
    """The two values as a command would choose them."""
    if axis == "vendor":
        return _value(a, axis), _value(b, axis)
    return _words_of(a, b) or f"{axis}={_value(a, axis)}", _words_of(b, a) or f"{axis}={_value(b, axis)}"


def _words_of(cell: CellResults, other: CellResults) -> str:
    return " ".join(word for word in cell.label.split() if word not in other.label.split())


def _value(cell: CellResults, axis: Axis) -> str:
    return cell.entry.variants.get(axis, "none")


def _labels(matches: _Matches) -> list[tuple[str, str]]:
    return [(a.label, b.label) for a, b in matches]


def _by_task(differences: Floats) -> Floats:
    return known_mean(differences).round(12)
