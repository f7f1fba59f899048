"""The figures that are watched beside the score: how each is read, shown and held to its limit."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from evalcore.report.changes.readings import Readings
from evalcore.report.formats import milliseconds, percent_or_unknown, points
from evalcore.stats.limits import Values, excess_of_mean, excess_of_quantile
from evalcore.text import dollars

LEAST_RISE_MS = 20  # a smaller one may be this machine's own delay


class Doubt(NamedTuple):
    cause: str
    fix: str


INCOMPLETE = Doubt("it is incomplete", "Finish it with `evalcore resume`")
BORROWED = Doubt("it reused older searches", "Run it without reuse=DIR")


@dataclass(frozen=True)
class Measure(ABC):
    name: str
    column: str  # in trend.csv
    read: Callable[[Readings], Values]

    gate = ""

    def figure(self, values: Values) -> float:
        """One unknown value makes it unknown."""
        return float(values.mean(skipna=False))

    def allowed(self, before: Values, limit: float) -> Values:
        return before * (1 + limit)

    def excess(self, allowed: Values, after: Values) -> Values:
        return excess_of_mean(allowed, after)

    @abstractmethod
    def text(self, figure: float) -> str: ...

    def change_text(self, before: float, after: float) -> str:
        if pd.isna(before) or pd.isna(after):
            return ""
        if before == 0:
            return "+0%" if after == 0 else "from zero"
        return f"{after / before - 1:+z,.0%}"

    def limit_text(self, limit: float, before: float) -> str:
        return f"+{100 * limit:g}%"

    def doubt(self, readings: Readings) -> Doubt | None:
        """Why a cell's figure cannot be relied on, if so."""
        if readings.is_borrowed:
            return BORROWED
        if self.read(readings).empty:
            return Doubt("it has no search that can be measured", "See that sweep's report")
        return None


@dataclass(frozen=True)
class Wait(Measure):
    quantile: float

    gate = "latency"

    def figure(self, values: Values) -> float:
        return float(values.quantile(self.quantile))

    def allowed(self, before: Values, limit: float) -> Values:
        return before + (limit * before).clip(lower=LEAST_RISE_MS)

    def excess(self, allowed: Values, after: Values) -> Values:
        return excess_of_quantile(allowed, after, self.quantile)

    def text(self, figure: float) -> str:
        return "unknown" if pd.isna(figure) else f"{milliseconds(figure)} ms"

    def limit_text(self, limit: float, before: float) -> str:
        return f"+{LEAST_RISE_MS} ms" if limit * before < LEAST_RISE_MS else super().limit_text(limit, before)

    def doubt(self, readings: Readings) -> Doubt | None:
        if not readings.is_borrowed and not readings.is_latency_trusted:
            return Doubt("the machine was too busy to time it", "Run it with a lower concurrency")
        return super().doubt(readings)


class Errors(Measure):
    gate = "errors"

    def allowed(self, before: Values, limit: float) -> Values:
        return before + limit

    def text(self, figure: float) -> str:
        return percent_or_unknown(figure)

    def change_text(self, before: float, after: float) -> str:
        return points(after - before)

    def limit_text(self, limit: float, before: float) -> str:
        return points(limit)


class Cost(Measure):
    gate = "cost"

    def text(self, figure: float) -> str:
        return dollars(figure)

    def doubt(self, readings: Readings) -> Doubt | None:
        if readings.search_usd.isna().any():
            return Doubt("the price of search is unknown", "Set vendor.price.search")
        if self.read(readings).isna().any():
            return Doubt("the cost of the model is unknown", "Set model.price")
        return super().doubt(readings)


MEDIAN_WAIT = Wait("p50 wait", "wait_ms_p50", lambda readings: readings.waits_ms, quantile=0.5)
LONG_WAIT = Wait("p95 wait", "wait_ms_p95", lambda readings: readings.waits_ms, quantile=0.95)
ERRORS = Errors("errors", "error_rate", lambda readings: readings.errors)
SEARCH_COST = Cost("search cost", "search_cost_per_1000_tasks_usd", lambda readings: readings.search_usd)
WHOLE_COST = Cost("total cost", "cost_per_1000_tasks_usd", lambda readings: readings.whole_usd)
MEASURES = (MEDIAN_WAIT, LONG_WAIT, ERRORS, SEARCH_COST, WHOLE_COST)

DEFINITIONS = (
    "Waits include failed tries. Errors are the vendor's calls in which a try failed. "
    "Costs are per 1,000 tasks, and the total includes the model."
)
