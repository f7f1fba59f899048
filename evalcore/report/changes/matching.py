"""The same cell in two sweeps."""

import pandas as pd

from evalcore.errors import Refusal
from evalcore.results.cells import CellResults, index_of
from evalcore.results.grades import Grades
from evalcore.results.sweep import SweepResults
from evalcore.store.cell_identity import partners
from evalcore.store.rankings import tasks_with_different_gold


class MatchedCell:
    """A cell as it was and as it is. `scores` has `before` and `after` for each task that both scored.

    A task whose gold has changed is left out, since its score would change with no help from the vendor.
    """

    def __init__(self, old: CellResults, new: CellResults, *, private: bool) -> None:
        self.old = old
        self.new = new
        self.private = private
        self.label = new.label if old.label == new.label else f"{old.label} → {new.label}"
        self.old_grades, self.new_grades = _by_a_shared_judge(old, new)
        before = old.task_scores(self.old_grades.frame["score"])
        after = new.task_scores(self.new_grades.frame["score"])
        self.changed_gold = tasks_with_different_gold(old, new)
        has_same_gold = [task.id not in self.changed_gold for task in new.tasks]
        self.scores = pd.DataFrame({"before": before, "after": after[has_same_gold]}).dropna()
        self.group_scores = index_of([new, old]).group_means(self.scores)

    @property
    def untested_reason(self) -> str:
        """Why the change cannot be tested, or nothing if it can."""
        if self.old_grades.judge.key != self.new_grades.judge.key:
            return "no judge graded both sweeps. Give them one with `evalcore rejudge`"
        if self.old_grades.judge.scoring_key != self.new_grades.judge.scoring_key:
            return "its win rates are against different opponents. Run both with the same cells"
        incomplete = []
        if not self.old_grades.complete or _is_mid_race(self.old):
            incomplete.append("the first")
        if not self.new_grades.complete or _is_mid_race(self.new):
            incomplete.append("the second")
        if incomplete:
            return f"it is incomplete in {' and '.join(incomplete)} sweep. Finish it with `evalcore resume`"
        if self.scores.empty and self.changed_gold:
            return "the gold of every shared task has changed. Run both on the same dataset"
        if self.scores.empty:
            return "no task has a score in both sweeps. Run both on the same tasks"
        return ""


def match_cells(old: SweepResults, new: SweepResults) -> list[MatchedCell]:
    """In the order of the new sweep. Refuses sweeps that have no cell in common."""
    old_by_id = {cell.entry.id: cell for cell in old.cells}
    new_by_id = {cell.entry.id: cell for cell in new.cells}
    matches = []
    for new_id, old_id in partners(old.manifest.cells, new.manifest.cells).items():
        old_cell = old_by_id[old_id]
        new_cell = new_by_id[new_id]
        private = old_cell.label in old.withheld or new_cell.label in new.withheld
        matches.append(MatchedCell(old_cell, new_cell, private=private))
    if not matches:
        raise Refusal(
            f"No cell of {old.folder} ({_labels(old)}) is the clear match of one in {new.folder} "
            f"({_labels(new)}). Compare sweeps that share a vendor, with the same presets where it has "
            "several cells."
        )
    return matches


def _by_a_shared_judge(old: CellResults, new: CellResults) -> tuple[Grades, Grades]:
    """The grades of the new cell's first judge that the old one had too, or else each cell's own."""
    for new_grades in new.judges.values():
        for old_grades in old.judges.values():
            if old_grades.judge.scoring_key == new_grades.judge.scoring_key:
                return old_grades, new_grades
    return old.grades, new.grades


def _is_mid_race(cell: CellResults) -> bool:
    standing = cell.standing
    return standing is not None and not standing.has_left and not standing.replay.race.is_over


def _labels(sweep: SweepResults) -> str:
    return ", ".join(cell.label for cell in sweep.cells)
