"""The cost ceiling, round by round: one is admitted only if it is likely to be finished in every cell.

That keeps the results paired. `calls/spending.py` checks each call as well, and is what holds the ceiling
when a round costs more than it seemed likely to.
"""

from dataclasses import dataclass
from typing import TypeAlias

from evalcore.calls.spending import ROUNDING_USD, Spending, margin_usd
from evalcore.plan.estimate import CostRange, Estimator
from evalcore.plan.jobs import Job
from evalcore.records import Call

_JobKind: TypeAlias = tuple[str, bool]  # the cell's id, and whether the trial is only to be judged


@dataclass
class _Forecast:
    """What one kind of job costs. The estimate counts as one job, until real ones outweigh it."""

    estimate: CostRange
    finished: int = 0
    finished_usd: float = 0
    waiting: int = 0  # admitted, and not yet started

    @property
    def expected_usd(self) -> float:
        return (self.estimate.expected + self.finished_usd) / (1 + self.finished)

    @property
    def least_usd(self) -> float:
        return self.finished_usd / self.finished if self.finished else self.estimate.low

    @property
    def margin_usd(self) -> float:
        is_free = not self.expected_usd and not self.estimate.is_partial
        return 0 if is_free else margin_usd(self.expected_usd, self.finished)


@dataclass
class _RunningJob:
    forecast: _Forecast
    spent_usd: float = 0

    @property
    def reserved_usd(self) -> float:
        return max(0, self.forecast.expected_usd - self.spent_usd) + self.forecast.margin_usd


class CostCeiling:
    def __init__(self, spending: Spending, estimator: Estimator) -> None:
        self._spending = spending
        self._estimator = estimator
        self._forecasts: dict[_JobKind, _Forecast] = {}
        self._running: dict[str, _RunningJob] = {}  # by trial key

    def admit(self, jobs: list[Job]) -> bool:
        """Reserve a round's cost, if it fits beside what the admitted jobs may still spend."""
        forecasts = [self._forecast(job) for job in jobs]
        if not self._fits(forecasts):
            return False
        for forecast in forecasts:
            forecast.waiting += 1
        return True

    def start(self, job: Job) -> None:
        forecast = self._forecast(job)
        forecast.waiting -= 1
        self._running[job.key] = _RunningJob(forecast)

    def drop(self, job: Job) -> None:
        """Free the reservation of a job that will not start."""
        self._forecast(job).waiting -= 1

    def note_call(self, call: Call) -> None:
        if call.trial in self._running:
            self._running[call.trial].spent_usd += _counted_usd(call)

    def finish(self, job: Job, *, paid_in_full: bool) -> None:
        """End a job's reservation. Only one that was done whole and afresh shows what its kind costs."""
        running = self._running.pop(job.key)
        if paid_in_full:
            running.forecast.finished += 1
            running.forecast.finished_usd += running.spent_usd

    def _fits(self, forecasts: list[_Forecast]) -> bool:
        left_usd = self._spending.left_usd
        if left_usd is None:
            return True
        if self._running:
            needed_usd = sum(forecast.expected_usd + forecast.margin_usd for forecast in forecasts)
        else:  # a round that is alone is given the benefit of the doubt, so that the ceiling is used up
            needed_usd = sum(forecast.least_usd for forecast in forecasts)
        if needed_usd == 0:
            return True
        waiting_usd = sum(each.waiting * each.expected_usd for each in self._forecasts.values())
        running_usd = sum(job.reserved_usd for job in self._running.values())
        return needed_usd + waiting_usd + running_usd <= left_usd + ROUNDING_USD

    def _forecast(self, job: Job) -> _Forecast:
        kind = (job.cell.entry.id, job.stored is not None)
        if kind not in self._forecasts:
            self._forecasts[kind] = _Forecast(self._estimator.total([job]))
        return self._forecasts[kind]


def _counted_usd(call: Call) -> float:
    """A reply whose cost is unknown counts at its estimate."""
    if call.cost_usd is None:
        return sum(each.possible_cost_usd or 0 for each in call.tries)
    return call.cost_usd
