"""Each cell's own figures in sweep after sweep."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import pandas as pd

from evalcore.errors import Refusal
from evalcore.report.changes.config import option_differences
from evalcore.report.changes.matching import CellRun, MatchedCell, match_cells, runs_of
from evalcore.report.changes.measures import BORROWED, INCOMPLETE, MEASURES, Measure
from evalcore.results.sweep import SweepResults
from evalcore.store.rankings import grouped
from evalcore.text import listed


@dataclass(frozen=True)
class DatedSweep:
    sweep: SweepResults
    name: str
    ran_at: datetime
    runs: list[CellRun]


@dataclass(frozen=True)
class Point:
    """A cell in one sweep. `match` sets it against the cell's last run, unless it is that run."""

    sweep: DatedSweep
    run: CellRun
    match: MatchedCell | None = None

    def figures(self) -> dict[str, Any]:
        """By their columns in trend.csv."""
        cell = self.run.cell
        grades = self.match.old_grades if self.match else cell.grades
        scores = cell.group_scores(grades.frame["score"])
        interval = cell.method.estimate(scores)
        figures = {"tasks_with_score": int(interval.tasks), "score": scores.mean()}
        figures |= {"ci_low": float(interval.low), "ci_high": float(interval.high)}
        figures |= {measure.column: measure.figure(measure.read(self.run.readings)) for measure in MEASURES}
        return {name: round(figure, 9) for name, figure in figures.items()}

    def differences(self, measure: Measure | None) -> list[str]:
        """Why a figure, or else the score, cannot be read beside that of the last run."""
        found = []
        if not self.run.is_complete():
            found.append(INCOMPLETE.cause)
        if self.run.readings.is_borrowed:
            found.append(BORROWED.cause)
        if measure and not self.run.cell.is_baseline and (doubt := measure.doubt(self.run.readings)):
            found.append(doubt.cause)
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


def in_order(sweeps: Sequence[SweepResults]) -> list[DatedSweep]:
    """By when they ran, whatever their names."""
    for first, *copies in grouped(sweeps, lambda sweep: sweep.manifest.id):
        if copies:
            raise Refusal(f"{first.folder} and {copies[0].folder} are the same sweep. Name it once.")
    names = [sweep.folder.resolve().name for sweep in sweeps]
    if len(set(names)) < len(names):
        names = [str(sweep.folder) for sweep in sweeps]
    dated = []
    for sweep, name in zip(sweeps, names, strict=True):
        dated.append(DatedSweep(sweep, name, _ran_at(sweep), runs_of(sweep, name)))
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


def _ran_at(sweep: SweepResults) -> datetime:
    """When its middle trial started, since a folder may be made or finished long before or after most."""
    starts = [trial.started_at for cell in sweep.cells for trial in cell.trial_rows if trial]
    seconds = statistics.median_low(starts) if starts else sweep.manifest.created_at
    try:
        return datetime.fromtimestamp(seconds, UTC)
    except (OverflowError, OSError, ValueError):
        raise Refusal(f"The times in {sweep.folder} are not dates. Restore it, or leave it out.") from None


def _other_grading(match: MatchedCell) -> Iterator[str]:
    if match.changed_gold:
        yield "it had other gold"
    if match.has_other_opponents:
        yield "it had other opponents"
    elif match.old_grades.judge.key != match.new.grades.judge.key:
        yield "it had another judge"
