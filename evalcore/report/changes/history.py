"""The same cell in sweep after sweep: each of its runs, set against the last."""

import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from evalcore.contracts.nested import flatten
from evalcore.errors import Refusal
from evalcore.report.changes.measures import BORROWED, INCOMPLETE, MEASURES, CellRun, Measure
from evalcore.report.sharing import cell_config, value_text
from evalcore.results.cells import CellResults, TaskIndex, index_of
from evalcore.results.rankings import grouped, tasks_with_different_gold
from evalcore.results.sweep import Sweep
from evalcore.stats.betting import strictest
from evalcore.stats.intervals import Method
from evalcore.store.cells import partners
from evalcore.store.manifest import JudgeEntry, changed_conditions, spoken
from evalcore.text import listed

_IN_THE_SETUP_KEY = ("vendor", "model", "solver")


class MatchedCell:
    """A cell as it was and as it is. `scores` has `before` and `after` for each task that both scored.

    A task whose gold has changed is left out, since its score would change with no help from the vendor.
    """

    def __init__(self, old_run: CellRun, new_run: CellRun) -> None:
        self.old_run = old_run
        self.new_run = new_run
        self.old = old = old_run.cell
        self.new = new = new_run.cell
        self.private = old_run.is_private or new_run.is_private
        self.label = new.label if old.label == new.label else f"{old.label} → {new.label}"
        self.old_judge, self.new_judge = _shared_judge(old, new)
        before = old.task_scores(old.grades[self.old_judge.label]["score"])
        after = new.task_scores(new.grades[self.new_judge.label]["score"])
        self.changed_gold = tasks_with_different_gold(old, new)
        has_same_gold = [task.id not in self.changed_gold for task in new.tasks]
        self.scores = pd.DataFrame({"before": before, "after": after[has_same_gold]}).dropna()
        if self.has_other_opponents:
            self.scores = self.scores.iloc[:0]

    @property
    def has_other_opponents(self) -> bool:
        old = self.old_judge
        new = self.new_judge
        return old.key == new.key and old.scoring_key != new.scoring_key

    @property
    def untested_reason(self) -> str:
        """Why the change in score cannot be tested, or nothing if it can."""
        if self.old_judge.key != self.new_judge.key:
            return "no judge graded both sweeps. Give them one with `evalcore rejudge`"
        if self.has_other_opponents:
            return "its win rates are against different opponents. Run both with the same cells"
        for run, judge in ((self.new_run, self.new_judge), (self.old_run, self.old_judge)):
            if not run.is_complete(judge):
                return run.reason(INCOMPLETE)
        if self.scores.empty and self.changed_gold:
            return "the gold of every shared task has changed. Run both on the same dataset"
        if self.scores.empty:
            return "no task has a score in both sweeps. Run both on the same tasks"
        return ""


class Usable(NamedTuple):
    """The matches on which a figure can be tested or, if there are none, why not."""

    matches: list[MatchedCell]
    untested_reason: str


def match_cells(old: Sequence[CellRun], new: Sequence[CellRun]) -> list[MatchedCell]:
    """Of two whole sweeps, in the order of the new one."""
    old_by_id = {run.cell.entry.id: run for run in old}
    new_by_id = {run.cell.entry.id: run for run in new}
    pairs = partners([run.cell.entry for run in old], [run.cell.entry for run in new])
    return [MatchedCell(old_by_id[old_id], new_by_id[new_id]) for new_id, old_id in pairs.items()]


def _shared_judge(old: CellResults, new: CellResults) -> tuple[JudgeEntry, JudgeEntry]:
    """The new cell's first judge that the old one had too, or else each cell's own."""
    for new_judge in new.entry.judges:
        for old_judge in old.entry.judges:
            if old_judge.scoring_key == new_judge.scoring_key:
                return old_judge, new_judge
    return old.judge, new.judge


class Difference(NamedTuple):
    setting: str
    before: str
    after: str


def option_differences(match: MatchedCell) -> list[Difference]:
    found = list(
        setting_differences(_options(match.old, match.old_judge), _options(match.new, match.new_judge))
    )
    cells = (match.old, match.new)
    before, after = (
        {key for trial in cell.trials["trial"] if trial for key in trial.conditions} for cell in cells
    )
    old_setup, new_setup = (cell.entry.setup for cell in cells)
    changed_groups = {difference.setting.partition(".")[0] for difference in found}
    if before and after:
        known = match.old.store.manifest.conditions | match.new.store.manifest.conditions
        found += [
            Difference(name, "", "changed") for name in spoken(changed_conditions(before, after, known))
        ]
    elif old_setup != new_setup and changed_groups.isdisjoint(_IN_THE_SETUP_KEY):
        found.append(Difference("a prompt, corpus or plugin version", old_setup[:8], new_setup[:8]))
    return found


def _options(cell: CellResults, judge: JudgeEntry) -> dict[str, Any]:
    options = cell_config(cell.entry) | flatten({"judge": judge.config, "repeats": cell.entry.repeats})
    return {name: value for name, value in options.items() if name != "solver.code"}  # a condition names it


def setting_differences(before: dict[str, Any], after: dict[str, Any]) -> Iterator[Difference]:
    for name in before | after:
        old = value_text(before[name]) if name in before else "not set"
        new = value_text(after[name]) if name in after else "not set"
        if old != new:
            yield Difference(name, old, new)


class DatedSweep:
    def __init__(self, sweep: Sweep, name: str) -> None:
        self.sweep = sweep
        self.name = name
        self.runs = [CellRun(cell, sweep, name) for cell in sweep.cells]

    @cached_property
    def ran_at(self) -> datetime:
        """When its middle trial started, since a folder may be made or finished long before or after most."""
        starts = [trial.started_at for cell in self.sweep.cells for trial in cell.trials["trial"] if trial]
        seconds = statistics.median_low(starts) if starts else self.sweep.manifest.created_at
        try:
            return datetime.fromtimestamp(seconds, UTC)
        except (OverflowError, OSError, ValueError):
            raise Refusal(
                f"The times in {self.sweep.folder} are not dates. Restore it, or leave it out."
            ) from None


@dataclass(frozen=True)
class Point:
    """A cell in one sweep. `match` sets it against the cell's last run, unless it is that run."""

    sweep: DatedSweep
    run: CellRun
    match: MatchedCell | None = None

    def figures(self) -> dict[str, Any]:
        """By their columns in trend.csv."""
        cell = self.run.cell
        judge = self.match.old_judge if self.match else cell.judge
        scores = cell.group_scores(cell.grades[judge.label]["score"])
        interval = cell.method.estimate(scores)
        figures = {"tasks_with_score": int(interval.tasks), "score": scores.mean()}
        figures |= {"ci_low": float(interval.low), "ci_high": float(interval.high)}
        figures |= {measure.column: measure.figure(measure.read(self.run)) for measure in MEASURES}
        return {name: round(figure, 9) for name, figure in figures.items()}

    def differences(self, measure: Measure | None) -> list[str]:
        """Why a figure, or else the score, cannot be read beside that of the last run."""
        found = []
        if not self.run.is_complete():
            found.append(INCOMPLETE.cause)
        if self.run.is_borrowed:
            found.append(BORROWED.cause)
        if measure and not self.run.cell.is_baseline and (flaw := measure.flaw(self.run)):
            found.append(flaw.cause)
        if self.match and set(self.match.old.index.labels) != set(self.match.new.index.labels):
            found.append("it had other tasks")
        if settings := self.other_settings():
            found.append(f"it differed in {listed(settings)}")
        if self.match and not measure:
            found += _other_grading(self.match)
        return found

    def other_settings(self) -> list[str]:
        """Repeats change no figure's meaning, and another judge is told by its key."""
        names = [difference.setting for difference in option_differences(self.match)] if self.match else []
        return [name for name in names if name != "repeats" and not name.startswith("judge.")]

    def note(self) -> str:
        found = [text for measure in (None, *MEASURES) for text in self.differences(measure)]
        return "; ".join(dict.fromkeys(found))


@dataclass
class History:
    """One cell, oldest point first. Its label is that of its last run."""

    label: str
    points: list[Point] = field(default_factory=list)

    @property
    def last(self) -> Point:
        return self.points[-1]

    @property
    def matches(self) -> list[MatchedCell]:
        """One for each earlier sweep that has the cell too."""
        return [point.match for point in self.points if point.match]

    @cached_property
    def index(self) -> TaskIndex:
        return index_of(point.run.cell for point in (self.last, *self.points[:-1]))

    @property
    def method(self) -> Method:
        return strictest(point.run.cell.method for point in self.points)

    def usable(self, why_not: Callable[[MatchedCell], str]) -> Usable:
        reasons = [why_not(match) for match in self.matches]
        usable = [match for match, reason in zip(self.matches, reasons, strict=True) if not reason]
        return Usable(usable, "" if usable else reasons[-1])


def in_order(sweeps: Sequence[Sweep]) -> list[DatedSweep]:
    """By when they ran, whatever their names."""
    for first, *copies in grouped(sweeps, lambda sweep: sweep.manifest.id):
        if copies:
            raise Refusal(f"{first.folder} and {copies[0].folder} are the same sweep. Name it once.")
    names = [sweep.folder.resolve().name for sweep in sweeps]
    if len(set(names)) < len(names):
        names = [str(sweep.folder) for sweep in sweeps]
    dated = [DatedSweep(sweep, name) for sweep, name in zip(sweeps, names, strict=True)]
    return sorted(dated, key=lambda each: (each.ran_at, each.sweep.manifest.created_at))


def histories(sweeps: Sequence[DatedSweep]) -> list[History]:
    """Those of the latest sweep's cells, and then of the cells that are no longer run."""
    found: list[History] = []
    placed: set[CellRun] = set()
    for position, sweep in reversed(list(enumerate(sweeps))):
        ending_here = {run: History(run.cell.label) for run in sweep.runs if run not in placed}
        for earlier in sweeps[:position] if ending_here else ():
            for match in match_cells(earlier.runs, sweep.runs):
                if match.new_run in ending_here and match.old_run not in placed:
                    ending_here[match.new_run].points.append(Point(earlier, match.old_run, match))
                    placed.add(match.old_run)
        for run, history in ending_here.items():
            history.points.append(Point(sweep, run))
            if any(other.label == history.label for other in found):
                history.label += f" (until {sweep.name})"
            found.append(history)
    return found


def history_frame(cells: Sequence[History]) -> pd.DataFrame:
    """The frame behind trend.csv."""
    rows = []
    for cell in cells:
        for point in cell.points:
            ran_at = point.sweep.ran_at.isoformat(timespec="seconds")
            about = {"cell": cell.label, "sweep": point.sweep.name, "ran_at": ran_at}
            rows.append(about | point.figures() | {"note": point.note()})
    return pd.DataFrame(rows)


def _other_grading(match: MatchedCell) -> Iterator[str]:
    if match.changed_gold:
        yield "it had other gold"
    if match.has_other_opponents:
        yield "it had other opponents"
    elif match.old_judge.key != match.new.judge.key:
        yield "it had another judge"
