"""A board's findings, arranged for drawing."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from evalcore.report.findings.analysis import Board
from evalcore.report.render.html.scales import Scale, linear, positive
from evalcore.report.render.html.scatter import Point, Scatter, scatter
from evalcore.results.cells import CellResults
from evalcore.results.comparisons import seen_from
from evalcore.results.groups import contenders
from evalcore.results.summary import search_price_decides

MATRIX_CELLS = 30


@dataclass(frozen=True)
class Tradeoff:
    title: str
    axis: str
    in_dollars: bool
    chart: Scatter | None
    note: str


class Spread(NamedTuple):
    label: str
    calls: int
    trusted: bool
    quantiles: list[float]  # 5, 25, 50, 75 and 95%


class Figures:
    def __init__(self, board: Board, cells: list[CellResults]) -> None:
        self.board, self.cells = board, cells
        self.rows: list[dict[Any, Any]] = board.summary.to_dict("records")
        self._ranked = [row for row in self.rows if pd.notna(row["rank"])]
        self._baselines = {cell.label for cell in set(cells) - set(contenders(cells))}

    def score_scale(self) -> Scale:
        summary = self.board.summary.dropna(subset="score")
        return (
            linear(summary["ci_low"].min(), summary["ci_high"].max(), steps=4)
            if len(summary)
            else linear(0, 1)
        )

    def tradeoffs(self) -> list[Tradeoff]:
        return [self._against_cost(), self._against_latency()] if self._ranked else []

    def _against_cost(self) -> Tradeoff:
        column, axis = "cost_per_1000_tasks_usd", "Cost per 1,000 tasks, search plus model"
        if search_price_decides(self.cells, self._ranked):
            column, axis = f"search_{column}", "Cost per 1,000 tasks, search alone"
        points = self._points([row for row in self._ranked if pd.notna(row[column])], column)
        unknown = [row["cell"] for row in self._ranked if pd.isna(row[column])]
        note = self._not_drawn({"cost unknown": unknown})
        return Tradeoff("Score against cost", axis, True, scatter(points) if points else None, note)

    def _against_latency(self) -> Tradeoff:
        timed = [row for row in self._ranked if pd.notna(row["search_ms_p50"])]
        points = self._points([row for row in timed if row["latency_trusted"]], "search_ms_p50")
        untimed = [row["cell"] for row in self._ranked if pd.isna(row["search_ms_p50"])]
        note = self._not_drawn(
            {
                "no search was timed": [label for label in untimed if label not in self._baselines],
                "latency not trusted": [row["cell"] for row in timed if not row["latency_trusted"]],
            }
        )
        chart = scatter(points) if points else None
        return Tradeoff("Score against latency", "Median search latency, ms", False, chart, note)

    def _points(self, rows: list[dict[Any, Any]], column: str) -> list[Point]:
        rivals = [
            (row[column], round(row["score"], 10)) for row in rows if row["cell"] not in self._baselines
        ]

        def on_frontier(x: float, score: float) -> bool:
            beaten = any(other != (x, score) and other[0] <= x and other[1] >= score for other in rivals)
            return not beaten

        return [
            Point(
                self._short(row["cell"]),
                row[column],
                row["score"],
                row["ci_low"],
                row["ci_high"],
                row["cell"] not in self._baselines and on_frontier(row[column], round(row["score"], 10)),
            )
            for row in rows
        ]

    def _short(self, label: str) -> str:
        """A label without the overrides that the whole board shares, which its title gives."""
        shared = set.intersection(*(set(cell.label.split()[1:]) for cell in self.cells))
        return " ".join(word for word in label.split() if word not in shared)

    def _not_drawn(self, reasons: dict[str, list[str]]) -> str:
        reasons = reasons | {"not ranked": [row["cell"] for row in self.rows if pd.isna(row["rank"])]}
        absent = "; ".join(f"{', '.join(labels)} ({why})" for why, labels in reasons.items() if labels)
        return f"Not drawn: {absent}." if absent else ""

    def matrix(self) -> dict[str, dict[Any, Any]]:
        """Each ranked cell's pairs, by the other cell."""
        labels = [row["cell"] for row in self._ranked[:MATRIX_CELLS]]
        return {label: seen_from(self.board.comparisons, label).to_dict("index") for label in labels}

    def latencies(self) -> tuple[Scale, list[Spread]] | None:
        """The fastest first."""
        spreads = [
            Spread(
                cell.label, len(ms), row["latency_trusted"], list(ms.quantile([0.05, 0.25, 0.5, 0.75, 0.95]))
            )
            for cell, row in zip(self.cells, self.rows, strict=True)
            if len(ms := cell.timed["latency_ms"])
        ]
        if not spreads:
            return None
        scale = positive([ms for spread in spreads for ms in spread.quantiles])
        return scale, sorted(spreads, key=lambda spread: spread.quantiles[2])
