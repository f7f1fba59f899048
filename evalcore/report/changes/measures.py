"""The figures that are watched beside the score: how each is read, shown and held to its limit."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from evalcore.calls.policy import is_vendor_failure
from evalcore.errors import Fault
from evalcore.report.tables import milliseconds, percent_or_unknown, points
from evalcore.results.cells import CellResults
from evalcore.results.frames import is_among
from evalcore.results.sweep import Sweep
from evalcore.stats.limits import Values, excess_of_mean, excess_of_quantile
from evalcore.store.manifest import JudgeEntry
from evalcore.text import dollars

LEAST_RISE_MS = 20  # a smaller one may be this machine's own delay


class Flaw(NamedTuple):
    """Why a figure of one sweep cannot be tested."""

    cause: str
    fix: str


INCOMPLETE = Flaw("it is incomplete", "Finish it with `evalcore resume`")
BORROWED = Flaw("it reused older searches", "Run it without reuse=DIR")


class CellRun:
    """A cell of one sweep, which `where` names in a sentence. Each value is under the label of its task.

    Calls of trials that were run again count too, so that a `redo` hides no failure.
    """

    def __init__(self, cell: CellResults, sweep: Sweep, where: str) -> None:
        self.cell = cell
        self.where = where
        self.is_private = cell.label in sweep.withheld

    def is_complete(self, judge: JudgeEntry | None = None) -> bool:
        standing = self.cell.standing
        is_mid_race = standing is not None and not standing.has_left and not standing.replay.race.is_over
        return self.cell.is_complete(judge.label if judge else None) and not is_mid_race

    def reason(self, flaw: Flaw) -> str:
        return f"{flaw.cause} in {self.where}. {flaw.fix}"

    @cached_property
    def waits_ms(self) -> Values:
        """With their failed tries. A search that failed at once is left out, since it would look fast."""
        calls = self.cell.calls
        was_waited_for = calls["fault"].isna() | (calls["fault"] == Fault.TIMEOUT)
        searches = calls[calls["is_of_timed_kind"] & was_waited_for]
        return self._by_task(searches["wait_ms"], searches["slot"])

    @cached_property
    def errors(self) -> Values:
        """For each call to the vendor, 1 if any try failed by the vendor's own doing, and otherwise 0."""
        calls = self.cell.calls
        to_vendor = calls["account"] == "search"
        was_retried = to_vendor & (calls["retries"] > 0)
        excused = set()  # a retry is the vendor's doing, unless its tries show otherwise
        for call in self.cell.store.read_calls(calls["id"][was_retried]):
            if call.tries and not any(is_vendor_failure(call.kind, each.fault) for each in call.tries):
                excused.add(call.id)
        failed = calls["is_failed"] | (was_retried & ~is_among(calls["id"], excused))
        counted = to_vendor & (failed | calls["fault"].isna())
        return self._by_task(failed[counted].astype(float), calls["slot"][counted])

    @cached_property
    def search_usd(self) -> Values:
        return self._per_1000_tasks(self.cell.trials["search_cost_usd"])

    @cached_property
    def whole_usd(self) -> Values:
        return self._per_1000_tasks(self.cell.trials["search_cost_usd"] + self.cell.trials["model_cost_usd"])

    @cached_property
    def is_borrowed(self) -> bool:
        """Whether it reused searches from before its sweep began, which say nothing of the vendor then."""
        return bool((self.cell.calls["original_started_at"] < self.cell.store.manifest.created_at).any())

    def _per_1000_tasks(self, trial_usd: Values) -> Values:
        """A trial with a failed call is left out, since it would look cheap."""
        counted = trial_usd[self.cell.trials["went_well"]]
        return self._by_task(1000 * counted, counted.index.to_series())

    def _by_task(self, values: Values, slots: "pd.Series[int]") -> Values:
        return values.set_axis(pd.Index(self.cell.trials["task_label"][slots]))


@dataclass(frozen=True)
class Measure(ABC):
    name: str
    column: str  # in trend.csv
    read: Callable[[CellRun], Values]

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

    def flaw(self, run: CellRun) -> Flaw | None:
        if run.is_borrowed:
            return BORROWED
        if self.read(run).empty:
            return Flaw("it has no search that can be measured", "See that sweep's report")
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

    def flaw(self, run: CellRun) -> Flaw | None:
        if not run.is_borrowed and not run.cell.is_latency_trusted:
            return Flaw("the machine was too busy to time it", "Run it with a lower concurrency")
        return super().flaw(run)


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

    def flaw(self, run: CellRun) -> Flaw | None:
        if run.search_usd.isna().any():
            return Flaw("the price of search is unknown", "Set vendor.price.search")
        if self.read(run).isna().any():
            return Flaw("the cost of the model is unknown", "Set model.price")
        return super().flaw(run)


MEDIAN_WAIT = Wait("p50 wait", "wait_ms_p50", lambda run: run.waits_ms, quantile=0.5)
LONG_WAIT = Wait("p95 wait", "wait_ms_p95", lambda run: run.waits_ms, quantile=0.95)
ERRORS = Errors("errors", "error_rate", lambda run: run.errors)
SEARCH_COST = Cost("search cost", "search_cost_per_1000_tasks_usd", lambda run: run.search_usd)
WHOLE_COST = Cost("total cost", "cost_per_1000_tasks_usd", lambda run: run.whole_usd)
MEASURES = (MEDIAN_WAIT, LONG_WAIT, ERRORS, SEARCH_COST, WHOLE_COST)

DEFINITIONS = (
    "Waits include failed tries. Errors are the vendor's calls in which a try failed. "
    "Costs are per 1,000 tasks, and the total includes the model."
)
