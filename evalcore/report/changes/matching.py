"""The same cell in two sweeps, and a cell set against its earlier runs together."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import pandas as pd

from evalcore.report.changes.measures import INCOMPLETE, Doubt
from evalcore.report.changes.readings import Readings
from evalcore.results.cells import CellResults, index_of
from evalcore.results.grades import Grades
from evalcore.results.sweep import SweepResults
from evalcore.stats.betting import strictest
from evalcore.store.cell_identity import partners
from evalcore.store.rankings import tasks_with_different_gold


class CellRun:
    """A cell of one sweep. `where` names that sweep in a sentence."""

    def __init__(self, cell: CellResults, sweep: SweepResults, where: str) -> None:
        self.cell = cell
        self.where = where
        self.is_private = cell.label in sweep.withheld
        self.readings = Readings(cell, sweep.store)

    def is_complete(self, grades: Grades | None = None) -> bool:
        standing = self.cell.standing
        is_mid_race = standing is not None and not standing.has_left and not standing.replay.race.is_over
        return (grades or self.cell.grades).complete and not is_mid_race

    def reason(self, doubt: Doubt) -> str:
        return f"{doubt.cause} in {self.where}. {doubt.fix}"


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
        self.old_grades, self.new_grades = _by_a_shared_judge(old, new)
        before = old.task_scores(self.old_grades.frame["score"])
        after = new.task_scores(self.new_grades.frame["score"])
        self.changed_gold = tasks_with_different_gold(old, new)
        has_same_gold = [task.id not in self.changed_gold for task in new.tasks]
        self.scores = pd.DataFrame({"before": before, "after": after[has_same_gold]}).dropna()
        if self.has_other_opponents:
            self.scores = self.scores.iloc[:0]

    @property
    def has_other_opponents(self) -> bool:
        old = self.old_grades.judge
        new = self.new_grades.judge
        return old.key == new.key and old.scoring_key != new.scoring_key

    @property
    def untested_reason(self) -> str:
        """Why the change in score cannot be tested, or nothing if it can."""
        if self.old_grades.judge.key != self.new_grades.judge.key:
            return "no judge graded both sweeps. Give them one with `evalcore rejudge`"
        if self.has_other_opponents:
            return "its win rates are against different opponents. Run both with the same cells"
        for run, grades in ((self.new_run, self.new_grades), (self.old_run, self.old_grades)):
            if not run.is_complete(grades):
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


class WatchedCell:
    """A cell of the latest sweep, with a match for each earlier sweep that has it too."""

    def __init__(self, label: str, matches: Sequence[MatchedCell]) -> None:
        self.label = label
        self.matches = matches
        self.latest = matches[0].new_run
        cells = [self.latest.cell, *(match.old for match in matches)]
        self.index = index_of(cells)
        self.method = strictest(cell.method for cell in cells)

    def usable(self, why_not: Callable[[MatchedCell], str]) -> Usable:
        reasons = [why_not(match) for match in self.matches]
        usable = [match for match, reason in zip(self.matches, reasons, strict=True) if not reason]
        return Usable(usable, "" if usable else reasons[-1])


def runs_of(sweep: SweepResults, where: str) -> list[CellRun]:
    return [CellRun(cell, sweep, where) for cell in sweep.cells]


def match_cells(old: Sequence[CellRun], new: Sequence[CellRun]) -> list[MatchedCell]:
    """Of two whole sweeps, in the order of the new one."""
    old_by_id = {run.cell.entry.id: run for run in old}
    new_by_id = {run.cell.entry.id: run for run in new}
    pairs = partners([run.cell.entry for run in old], [run.cell.entry for run in new])
    return [MatchedCell(old_by_id[old_id], new_by_id[new_id]) for new_id, old_id in pairs.items()]


def _by_a_shared_judge(old: CellResults, new: CellResults) -> tuple[Grades, Grades]:
    """The grades of the new cell's first judge that the old one had too, or else each cell's own."""
    for new_grades in new.judges.values():
        for old_grades in old.judges.values():
            if old_grades.judge.scoring_key == new_grades.judge.scoring_key:
                return old_grades, new_grades
    return old.grades, new.grades
