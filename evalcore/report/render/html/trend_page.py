"""trend.html: a row of small charts for each cell. It has no script."""

from dataclasses import dataclass
from itertools import pairwise

import pandas as pd
from markupsafe import Markup

from evalcore.report.changes import measures
from evalcore.report.changes.history import History
from evalcore.report.changes.measures import Measure
from evalcore.report.changes.trend import Trend
from evalcore.report.render.html import scales
from evalcore.report.render.html.page import content_security_policy, environment, source
from evalcore.report.tables import percent

WIDTH = 260
HEIGHT = 150
LEFT = 48
RIGHT = 250
_TOP = 10
_BOTTOM = 124

_CHARTS = {
    "Wait, ms": (measures.MEDIAN_WAIT, measures.LONG_WAIT),
    "Calls with an error": (measures.ERRORS,),
    "Cost per 1,000 tasks": (measures.SEARCH_COST, measures.WHOLE_COST),
}
_LEAST_TOP = {"latency": 10, "errors": 0.1, "cost": 0.1}  # so that next to nothing does not fill a chart


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    title: str
    stands_apart: bool  # it cannot be read beside the others, so no line leads to it


@dataclass(frozen=True)
class Line:
    name: str
    dots: list[Dot]
    is_worse: bool

    @property
    def segments(self) -> list[tuple[Dot, Dot]]:
        return list(pairwise(dot for dot in self.dots if not dot.stands_apart))


@dataclass(frozen=True)
class Chart:
    title: str
    ticks: dict[float, str]  # by height
    lines: list[Line]
    intervals: list[tuple[float, float, float]]  # x, and the two ends


def render(trend: Trend) -> str:
    style = source("page.css") + source("trend.css")
    template = environment().get_template("trend.html")
    return template.render(
        trend=trend,
        cells=[(trend.history_table(cell), _CellCharts(trend, cell).all()) for cell in trend.histories],
        size={"width": WIDTH, "height": HEIGHT, "left": LEFT, "right": RIGHT},
        style=Markup(style),
        policy=content_security_policy(style, ""),
    )


class _CellCharts:
    """All cells share the axis of time. The other axis starts at zero, except for the score."""

    def __init__(self, trend: Trend, cell: History) -> None:
        self._trend = trend
        self._cell = cell
        self._rows = trend.rows(cell)
        first = trend.sweeps[0].ran_at
        span = trend.latest.ran_at - first
        shares = [(point.sweep.ran_at - first) / span if span else 0.5 for point in cell.points]
        self._x = [round(LEFT + 6 + share * (RIGHT - LEFT - 12), 2) for share in shares]

    def all(self) -> list[Chart]:
        if self._cell.last.run.cell.is_baseline:
            return [self._score_chart()]
        return [self._score_chart(), *(self._chart(title, shown) for title, shown in _CHARTS.items())]

    def _score_chart(self) -> Chart:
        lows = self._rows["ci_low"]
        highs = self._rows["ci_high"]
        lowest, highest = (lows.min(), highs.max()) if lows.notna().any() else (0, 1)
        scale = scales.linear(lowest, highest, _BOTTOM, _TOP)
        intervals = []
        for x, low, high in zip(self._x, lows, highs, strict=True):
            if not pd.isna(low):
                intervals.append((x, scale(low), scale(high)))
        line = Line("score", self._dots(None, scale), self._cell.label in self._trend.regressions)
        return Chart("Score", _ticks("score", scale), [line], intervals)

    def _chart(self, title: str, shown: tuple[Measure, ...]) -> Chart:
        gate = shown[0].gate
        figures = pd.concat(self._rows[measure.column] for measure in shown).dropna()
        scale = scales.linear(0, max([_LEAST_TOP[gate], *figures]), _BOTTOM, _TOP)
        changes = [change for change in self._trend.service if change.cell.label == self._cell.label]
        worse = [change.measure for change in changes if change.verdict == "worse"]
        lines = [Line(measure.name, self._dots(measure, scale), measure in worse) for measure in shown]
        return Chart(title, _ticks(gate, scale), lines, [])

    def _dots(self, measure: Measure | None, scale: scales.Scale) -> list[Dot]:
        """Of a measure, or else of the score. An unknown figure has none."""
        figures = self._rows[measure.column if measure else "score"]
        as_text = measure.text if measure else percent
        dots = []
        for x, point, figure in zip(self._x, self._cell.points, figures, strict=True):
            if not pd.isna(figure):
                title = f"{point.sweep.name}: {as_text(figure)}"
                dots.append(Dot(x, scale(figure), title, stands_apart=bool(point.differences(measure))))
        return dots


def _ticks(gate: str, scale: scales.Scale) -> dict[float, str]:
    return {scale(tick): _tick_text(gate, tick) for tick in scale.ticks}


def _tick_text(gate: str, tick: float) -> str:
    if gate == "cost":
        return scales.money_text(tick)
    if gate == "latency":
        return scales.tick_text(tick)
    return f"{scales.tick_text(100 * tick)}%"
