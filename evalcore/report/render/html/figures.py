"""A leaderboard's findings, arranged for drawing."""

from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from evalcore.report.findings.boards import BASELINE, Board, shown_scores, tags
from evalcore.report.render.html.scales import Scale, linear, positive
from evalcore.report.render.html.scatter import Point, Scatter, scatter
from evalcore.results.comparisons import DOUBTS, turned
from evalcore.results.decision import SEARCH_COST, WHOLE_COST

Row: TypeAlias = dict[Any, Any]

MATRIX_CELLS = 30
_MOST_NAMES = 12  # in a chart, beyond which only the choice and so many of the frontier have theirs
_SHORT_NAME = 24
_QUANTILES = [0.05, 0.25, 0.5, 0.75, 0.95]


@dataclass(frozen=True)
class Tradeoff:
    """A chart of score against cost or latency."""

    title: str
    axis: str
    in_dollars: bool
    chart: Scatter | None
    note: str


class LatencySpread(NamedTuple):
    label: str
    calls: int
    trusted: bool
    quantiles: list[float]  # at each of `_QUANTILES`
    median: float


class Figures:
    BASELINE = BASELINE

    def __init__(self, board: Board) -> None:
        self.board = board
        self.cells = board.cells
        self._table = board.decision.table.assign(**shown_scores(board.decision.table))
        self.rows: list[Row] = self._table.to_dict("records")
        self._shared_words = set.intersection(*(set(cell.label.split()[1:]) for cell in self.cells))
        self.tags = tags(self._table)
        self.any_in_doubt = bool(board.pairs["caveat"].isin(DOUBTS).any())
        # The baseline is left out of the charts, where it would squeeze the vendors into a corner.
        self._candidates = [row for row in self.rows if row["is_candidate"]]
        self._ranked = [row for row in self._candidates if not row["unranked"] and pd.notna(row["score"])]

    def score_scale(self) -> Scale:
        scored = self._table.dropna(subset="score")
        if scored.empty:
            return linear(0, 1)
        return linear(scored["ci_low"].min(), scored["ci_high"].max(), steps=4)

    def matrix(self) -> dict[str, dict[Any, Any]]:
        """The pairs of each cell that was tested, by the other cell."""
        tested = [row for row in self.rows if not row["unranked"] and pd.notna(row["score"])]
        labels = _labels(tested[:MATRIX_CELLS])
        pairs = self.board.pairs
        pairs = pairs[pairs["a"].isin(labels) & pairs["b"].isin(labels)]
        matrix: dict[str, dict[Any, Any]] = {label: {} for label in labels}
        for pair in pd.concat([pairs, turned(pairs)]).to_dict("records"):
            matrix[pair["a"]][pair["b"]] = pair
        return matrix if len(labels) > 1 else {}

    def latencies(self) -> tuple[Scale, list[LatencySpread]] | None:
        """The fastest first."""
        spreads = []
        for cell, row in zip(self.cells, self.rows, strict=True):
            latency_ms = cell.latencies_ms
            if latency_ms.empty:
                continue
            quantiles = list(latency_ms.quantile(_QUANTILES))
            trusted = row["latency_trusted"]
            spreads.append(
                LatencySpread(cell.label, len(latency_ms), trusted, quantiles, row["search_ms_p50"])
            )
        if not spreads:
            return None
        scale = positive([ms for spread in spreads for ms in spread.quantiles])
        return scale, sorted(spreads, key=lambda spread: (not spread.trusted, spread.median))

    def against_cost(self) -> Tradeoff:
        has_whole_costs = any(pd.notna(row[WHOLE_COST]) for row in self._ranked)
        column = WHOLE_COST if has_whole_costs else SEARCH_COST
        axis = f"Cost per 1,000 questions, {'search plus model' if has_whole_costs else 'search alone'}"
        priced = [row for row in self._ranked if pd.notna(row[column])]
        unpriced = [row for row in self._ranked if pd.isna(row[column])]
        note = self._not_drawn({"cost unknown": unpriced})
        return Tradeoff("Score against cost", axis, True, self._chart(priced, column), note)

    def against_latency(self) -> Tradeoff:
        column = "search_ms_p50"
        timed = [row for row in self._ranked if pd.notna(row[column])]
        trusted = [row for row in timed if row["latency_trusted"]]
        untrusted = [row for row in timed if not row["latency_trusted"]]
        untimed = [row for row in self._ranked if pd.isna(row[column])]
        note = self._not_drawn({"no search was timed": untimed, "latency not trusted": untrusted})
        chart = self._chart(trusted, column)
        return Tradeoff("Score against latency", "Median search latency, ms", False, chart, note)

    def _chart(self, rows: list[Row], column: str) -> Scatter | None:
        frontier = [row["cell"] for row in rows if not any(_beats(rival, row, column) for rival in rows)]
        named = _labels(rows) if len(rows) <= _MOST_NAMES else frontier[:_MOST_NAMES]
        points = []
        for row in rows if len(rows) > 1 else ():
            on_frontier = row["cell"] in frontier
            is_named = row["cell"] in (*named, self.board.decision.pick)
            ends = (row["ci_low"], row["ci_high"])
            points.append(
                Point(self._short_name(row["cell"]), row[column], row["score"], *ends, on_frontier, is_named)
            )
        return scatter(points) if points else None

    def _short_name(self, label: str) -> str:
        """A label without the overrides that all cells share. A long one has only the values of the rest."""
        own = [word for word in label.split() if word not in self._shared_words]
        return " ".join(own if len(label) <= _SHORT_NAME else [word.rpartition("=")[2] for word in own])

    def _not_drawn(self, rows_by_reason: dict[str, list[Row]]) -> str:
        unranked = [row for row in self._candidates if row["unranked"]]
        parts = []
        for reason, rows in (rows_by_reason | {"not ranked": unranked}).items():
            if rows:
                parts.append(f"{', '.join(_labels(rows))} ({reason})")
        return f"Not drawn: {'; '.join(parts)}." if parts else ""


def _beats(a: Row, b: Row, column: str) -> bool:
    """Whether `a` is at least as good in score and in the column, where less is better, and better in one."""
    gain = round(a["score"], 10) - round(b["score"], 10)
    saving = b[column] - a[column]
    return bool(gain >= 0 and saving >= 0 and (gain > 0 or saving > 0))


def _labels(rows: list[Row]) -> list[str]:
    return [row["cell"] for row in rows]
