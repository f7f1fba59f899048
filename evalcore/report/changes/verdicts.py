"""The change in each cell's score, latency, errors and cost, each with its test."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass

import pandas as pd

from evalcore.report.changes.gates import Gates
from evalcore.report.changes.history import History, MatchedCell, Usable
from evalcore.report.changes.measures import (
    BORROWED,
    DEFINITIONS,
    ERRORS,
    INCOMPLETE,
    LONG_WAIT,
    MEASURES,
    Measure,
)
from evalcore.report.tables import (
    Format,
    ReportTable,
    interval_ends,
    p_value,
    percent,
    points,
    signed_interval,
)
from evalcore.results.rankings import grouped
from evalcore.stats.betting import strictest
from evalcore.stats.intervals import Method, compare
from evalcore.stats.limits import Values, shown_above_zero

_FORMATS: dict[str, Format] = {
    "Before": percent,
    "After": percent,
    "Change": points,
    "95% interval": signed_interval,
    "Adjusted p": p_value,
}

FEWEST_TASKS = 20  # with fewer, even a large rise may not be shown

_TOO_FEW = "it is over its limit, on too few tasks to tell. Run more of them"
_FIGURES = ["Before", "After", "Change", "Limit"]


class ScoreChange:
    """A task's `before` is its mean over the earlier sweeps that can be used."""

    def __init__(self, cell: History, why_not: Callable[[MatchedCell], str]) -> None:
        self.cell = cell
        self.usable: Usable = cell.usable(why_not)
        shown = self.usable.matches or cell.matches[-1:]
        by_task = pd.concat(match.scores for match in shown).groupby(level=0, sort=False).mean()
        self.scores = cell.index.group_means(by_task)


def score_changes_table(changes: Sequence[ScoreChange], margin: float) -> ReportTable:
    frame = pd.DataFrame(
        {
            "Cell": [change.cell.label for change in changes],
            "Tasks": [len(change.scores) for change in changes],
            "Before": [change.scores["before"].mean() for change in changes],
            "After": [change.scores["after"].mean() for change in changes],
        }
    )
    tests = _tests(changes, margin).reindex(frame.index)
    frame["Change"] = frame["After"] - frame["Before"]
    frame["95% interval"] = interval_ends(tests)
    frame["Adjusted p"] = tests["p_adjusted"]
    frame["Verdict"] = tests["verdict"].fillna("not tested")
    note = f"On the tasks scored before and after. Changes are in points, and the margin is {100 * margin:g}."
    return ReportTable("change", "Change in score", frame, note, _FORMATS)


def _tests(changes: Sequence[ScoreChange], margin: float) -> pd.DataFrame:
    """One family of tests, so that more cells do not mean more false alarms. Indexed by cell."""
    testable = [number for number, change in enumerate(changes) if change.usable.matches]
    if not testable:
        return pd.DataFrame(columns=["ci_low", "ci_high", "p_adjusted", "verdict"])
    gaps = pd.DataFrame({number: _gaps(changes[number]) for number in testable})
    method = strictest(change.cell.method for change in changes)
    return pd.DataFrame(compare(gaps.T, margin, method)._asdict(), index=testable)


def _gaps(change: ScoreChange) -> "pd.Series[float]":
    """Rounded, so that sums of thirds which are equal count as equal."""
    return (change.scores["after"] - change.scores["before"]).round(12)


@dataclass(frozen=True)
class Rise:
    """One figure of one cell, on the tasks that have it both before and after."""

    measure: Measure
    limit: float
    before: float
    after: float
    allowed: float
    excess: Values

    @classmethod
    def of(cls, measure: Measure, limit: float, before: Values, after: Values) -> "Rise":
        shared = _on_tasks_of(before, after)
        if not shared.empty:  # otherwise there is no test, but the figures are still worth showing
            before, after = shared, _on_tasks_of(after, before)
        allowed = measure.allowed(before, limit)
        return cls(
            measure,
            limit,
            before=measure.figure(before),
            after=measure.figure(after),
            allowed=measure.figure(allowed),
            excess=measure.excess(allowed, after),
        )

    @property
    def is_over_limit(self) -> bool:
        return round(self.after - self.allowed, 9) > 0

    @property
    def needs_more_tasks(self) -> bool:
        """Whether an undecided rise says more about the sample than about the vendor, so must not pass."""
        if self.measure == LONG_WAIT:  # it rests on a handful of searches, so it is often undecided
            return False
        is_far_over = self.measure != ERRORS and self.after > 2 * self.allowed  # two errors may double a rate
        return is_far_over or len(self.excess) < FEWEST_TASKS


def _on_tasks_of(values: Values, other: Values) -> Values:
    return values[other.index.unique().get_indexer(values.index) >= 0]


def verdicts(rises: Sequence[Rise], method: Method) -> list[str]:
    """For the rises that one gate watches."""
    found = []
    for rise, is_shown in zip(rises, shown_above_zero([rise.excess for rise in rises], method), strict=True):
        if not rise.is_over_limit:
            found.append("within limit")
        else:
            found.append("worse" if is_shown else "undecided")
    return found


class ServiceChange:
    def __init__(self, cell: History, measure: Measure, limit: float, *, may_borrow: bool) -> None:
        self._may_borrow = may_borrow
        self.cell = cell
        self.measure = measure
        self.usable = cell.usable(self._why_not)
        self.untested_reason = self.usable.untested_reason
        self.verdict = "not tested"
        shown = self.usable.matches or cell.matches[-1:]
        before = pd.concat(measure.read(match.old_run) for match in shown)
        after = measure.read(cell.last.run)
        self.rise = Rise.of(measure, limit, cell.index.by_group(before), cell.index.by_group(after))

    def _why_not(self, match: MatchedCell) -> str:
        for run in (match.new_run, match.old_run):
            flaw = self.measure.flaw(run) if run.is_complete() else INCOMPLETE
            if flaw and not (flaw is BORROWED and self._may_borrow):
                return run.reason(flaw)
        if _on_tasks_of(self.measure.read(match.old_run), self.measure.read(match.new_run)).empty:
            return "no task was measured in both sweeps. Run both on the same tasks"
        return ""

    def conclude(self, verdict: str) -> None:
        if verdict == "undecided" and self.rise.needs_more_tasks:
            self.untested_reason = _TOO_FEW
        else:
            self.verdict = verdict


def service_changes(
    cells: Sequence[History], gates: Gates, may_borrow: Container[str]
) -> list[ServiceChange]:
    """A baseline has no vendor to watch."""
    with_vendor = [cell for cell in cells if not cell.last.run.cell.is_baseline]
    changes = []
    for cell in with_vendor:
        changes += [
            ServiceChange(cell, measure, gates.limit(measure.gate), may_borrow=measure.gate in may_borrow)
            for measure in MEASURES
        ]
    testable = [change for change in changes if not change.untested_reason]
    for family in grouped(testable, lambda change: change.measure.gate):
        method = strictest(change.cell.method for change in family)
        for change, verdict in zip(family, verdicts([each.rise for each in family], method), strict=True):
            change.conclude(verdict)
    return changes


def service_changes_table(changes: Sequence[ServiceChange]) -> ReportTable:
    rows = []
    for change in changes:
        measure = change.measure
        rise = change.rise
        figures = [measure.text(rise.before), measure.text(rise.after)]
        figures += [measure.change_text(rise.before, rise.after), measure.limit_text(rise.limit, rise.before)]
        rows.append([change.cell.label, measure.name, *figures, change.verdict])
    frame = pd.DataFrame(rows, columns=["Cell", "Figure", *_FIGURES, "Verdict"])
    title = "Change in latency, errors and cost"
    return ReportTable("service", title, frame, DEFINITIONS, dict.fromkeys(_FIGURES, str))
