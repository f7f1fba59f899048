"""The pairs behind some cells' win rates, and what they show of the judge."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from evalcore.identity import pair_key
from evalcore.records import JudgedPair
from evalcore.results.cells import CellResults, index_of
from evalcore.results.frames import task_label
from evalcore.results.rankings import grouped
from evalcore.stats.intervals import Estimate, estimate
from evalcore.stats.length import length_advantage, win_rate_at_equal_length
from evalcore.store.manifest import TIE


class _Meeting(NamedTuple):
    """A pair, as one of its two cells saw it."""

    cell: str
    task: str  # its label in the cell's index
    pair: str
    trial: str
    opponent: str
    is_judged: bool
    points: float
    points_when_first: float
    opponents_points_when_first: float
    length: int
    opponents_length: int
    advantage: float


class Contest:
    """The cells that one judge compared with each other. Each series has a value for each task."""

    def __init__(self, cells: Sequence[CellResults], label: str) -> None:
        self.cells = cells
        self.label = label  # the judge's
        pairing = cells[0].judges[label].pairing
        anchor_id = pairing.anchor if pairing else None
        self.anchor = next(
            (entry.label for entry in cells[0].store.manifest.cells if entry.id == anchor_id), None
        )
        self._index = index_of(cells)
        rows = [meeting for cell in cells for meeting in _meetings(cell, label)]
        self._meetings = pd.DataFrame(rows, columns=list(_Meeting._fields)).astype({"is_judged": bool})
        self.pairs = self._meetings.drop_duplicates("pair")
        self.judged = self.pairs[self.pairs["is_judged"]]

    def first_place_points(self) -> "pd.Series[float]":
        """What a side gets when it is shown first. Without bias, the mean is a half."""
        return self._by_task(self.judged, self._orders().mean(axis=1))

    def longer_side_points(self) -> "pd.Series[float]":
        unequal = self.judged[self.judged["length"] != self.judged["opponents_length"]]
        is_longer = unequal["length"] > unequal["opponents_length"]
        return self._by_task(unequal, unequal["points"].where(is_longer, 1 - unequal["points"]))

    def length_bias(self) -> str:
        """A sentence, if the longer or the shorter side is shown to win more often."""
        longer = estimate(self.longer_side_points())
        if not _is_biased(longer):
            return ""
        side, share = ("longer", longer.mean) if longer.mean > TIE else ("shorter", 1 - longer.mean)
        return f"Under the judge {self.label}, the {side} side won {share:.0%} of the time."

    def order_bias(self) -> str:
        """The same for the side that is shown first."""
        first = estimate(self.first_place_points())
        if not _is_biased(first):
            return ""
        return (
            f"The side that the judge {self.label} saw first won {first.mean:.0%} of the time, which shrinks "
            "real gaps. A stronger judge.model may help."
        )

    def ties(self) -> "pd.Series[float]":
        """The share of the judge's replies."""
        return self._by_task(self.judged, (self._orders() == TIE).mean(axis=1))

    def opposite_winners(self) -> "pd.Series[float]":
        """The share of the pairs in which the same place won both times."""
        orders = self._orders()
        same_place_won = (orders == 1).all(axis=1) | (orders == 0).all(axis=1)
        return self._by_task(self.judged, same_place_won.astype(float))

    def median_length(self, cell: CellResults) -> float:
        """Of its answers or hits that are not empty, in characters."""
        lengths = dict(zip(self._meetings["opponent"], self._meetings["opponents_length"], strict=True))
        lengths |= dict(zip(self._meetings["trial"], self._meetings["length"], strict=True))
        own = [lengths[key] for key in cell.trials["key"].tolist() if lengths.get(key)]
        return float(pd.Series(own, dtype=float).median()) if own else math.nan

    def at_equal_length(self, cell: CellResults) -> float:
        """Its win rate, with a fit in place of the judge's replies. Pairs that needed no judge stand."""
        if cell.label == self.anchor:
            return TIE
        own = self._meetings[self._meetings["cell"] == cell.label]
        judged = own[own["is_judged"]]
        points = self._by_task(judged, judged["points"])
        fitted = win_rate_at_equal_length(points, self._by_task(judged, judged["advantage"]))
        if math.isnan(fitted) and not judged.empty:
            return math.nan
        return float(self._by_task(own, own["points"].mask(own["is_judged"], fitted)).mean())

    def _orders(self) -> pd.DataFrame:
        return self.judged[["points_when_first", "opponents_points_when_first"]]

    def _by_task(self, meetings: pd.DataFrame, values: "pd.Series[float]") -> "pd.Series[float]":
        return self._index.group_means(values.astype(float).groupby(meetings["task"]).mean())


def _is_biased(points: Estimate) -> bool:
    return bool(points.low > TIE or points.high < TIE)


def contests(cells: Sequence[CellResults]) -> list[Contest]:
    paired = [(cell, judge) for cell in cells for judge in cell.entry.judges if judge.pairing]
    found = []
    for group in grouped(paired, lambda cell_and_judge: cell_and_judge[1].scoring_key):
        _, judge = group[0]
        found.append(Contest([cell for cell, _ in group], judge.label))
    return found


def _meetings(cell: CellResults, label: str) -> Iterator[_Meeting]:
    judge = cell.judges[label]
    for task, trial, verdict in zip(
        cell.trials["task"], cell.trials["trial"], cell.grades[label]["verdict"], strict=True
    ):
        for opponent in (verdict.opponents or ()) if verdict else ():
            if pair := cell.store.judged_pair(pair_key(trial.key, opponent, judge.key, task)):
                yield _meeting(cell.label, task_label(task), pair, trial.key, opponent)


def _meeting(cell: str, task: str, preference: JudgedPair, key: str, opponent: str) -> _Meeting:
    own = preference.sides[key]
    other = preference.sides[opponent]
    return _Meeting(
        cell=cell,
        task=task,
        pair=preference.key,
        trial=key,
        opponent=opponent,
        is_judged=preference.is_judged,
        points=preference.points(key),
        points_when_first=own.points,
        opponents_points_when_first=other.points,
        length=own.length,
        opponents_length=other.length,
        advantage=length_advantage(own.length, other.length),
    )
