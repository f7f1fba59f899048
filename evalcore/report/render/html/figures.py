"""A leaderboard's findings, arranged for drawing."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from evalcore.report.findings.decision import Row
from evalcore.report.findings.leaderboard import Leaderboard
from evalcore.report.findings.tables.scores import BASELINE, tags
from evalcore.report.render.html.scales import Scale, linear, positive
from evalcore.report.render.html.scatter import Point, Scatter, scatter
from evalcore.results.cells import candidates
from evalcore.results.comparisons import DOUBTS, pairs_of
from evalcore.results.summary import search_price_decides

MATRIX_CELLS = 30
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

    def __init__(self, board: Leaderboard) -> None:
        self.board = board
        self.cells = board.cells
        self.rows: list[Row] = board.summary.to_dict("records")
        self.tags = tags(board.cells)
        self.any_in_doubt = bool(board.comparisons["caveat"].isin(DOUBTS).any())
        self._ranked = [row for row in self.rows if pd.notna(row["rank"])]
        self._candidates = {cell.label for cell in candidates(board.cells)}

    def score_scale(self) -> Scale:
        scored = self.board.summary.dropna(subset="score")
        if scored.empty:
            return linear(0, 1)
        return linear(scored["ci_low"].min(), scored["ci_high"].max(), steps=4)

    def tradeoffs(self) -> list[Tradeoff]:
        return [self._against_cost(), self._against_latency()] if self._ranked else []

    def matrix(self) -> dict[str, dict[Any, Any]]:
        """The pairs of each cell that is ranked, or that a race dropped, by the other cell."""
        tested = [row for row in self.rows if pd.notna(row["rank"]) or row["race_status"] == "dropped"]
        labels = _labels(tested[:MATRIX_CELLS])
        return {label: pairs_of(self.board.comparisons, label).to_dict("index") for label in labels}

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
        return scale, sorted(spreads, key=lambda spread: spread.median)

    def _against_cost(self) -> Tradeoff:
        if search_price_decides(self.cells, self._ranked):
            column = "search_cost_per_1000_tasks_usd"
            axis = "Cost per 1,000 tasks, search alone"
        else:
            column = "cost_per_1000_tasks_usd"
            axis = "Cost per 1,000 tasks, search plus model"
        priced = [row for row in self._ranked if pd.notna(row[column])]
        unpriced = [row for row in self._ranked if pd.isna(row[column])]
        note = self._not_drawn({"cost unknown": unpriced})
        return Tradeoff("Score against cost", axis, True, self._chart(priced, column), note)

    def _against_latency(self) -> Tradeoff:
        column = "search_ms_p50"
        timed = [row for row in self._ranked if pd.notna(row[column])]
        trusted = [row for row in timed if row["latency_trusted"]]
        untrusted = [row for row in timed if not row["latency_trusted"]]
        untimed = [row for row in self._ranked if pd.isna(row[column]) and row["cell"] in self._candidates]
        note = self._not_drawn({"no search was timed": untimed, "latency not trusted": untrusted})
        chart = self._chart(trusted, column)
        return Tradeoff("Score against latency", "Median search latency, ms", False, chart, note)

    def _chart(self, rows: list[Row], column: str) -> Scatter | None:
        rivals = [row for row in rows if row["cell"] in self._candidates]
        points = []
        for row in rows:
            is_beaten = any(_beats(rival, row, column) for rival in rivals)
            on_frontier = row["cell"] in self._candidates and not is_beaten
            name = self._short_name(row["cell"])
            points.append(Point(name, row[column], row["score"], row["ci_low"], row["ci_high"], on_frontier))
        return scatter(points) if points else None

    def _short_name(self, label: str) -> str:
        """A label without the overrides that the whole leaderboard shares, which its title gives."""
        overrides = [set(cell.label.split()[1:]) for cell in self.cells]
        shared = set.intersection(*overrides)
        return " ".join(word for word in label.split() if word not in shared)

    def _not_drawn(self, rows_by_reason: dict[str, list[Row]]) -> str:
        unranked = [row for row in self.rows if pd.isna(row["rank"])]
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
