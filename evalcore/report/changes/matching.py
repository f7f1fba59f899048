"""The same cell in two sweeps."""

from collections.abc import Callable, Hashable

import pandas as pd

from evalcore.errors import Refusal
from evalcore.results.cells import CellResults
from evalcore.results.grades import Grades
from evalcore.results.sweep import SweepResults
from evalcore.store.manifest import CellEntry

# From the closest likeness to the loosest. Labels will not do: they depend on a folder's other cells.
_LIKENESS: tuple[Callable[[CellEntry], Hashable], ...] = (
    lambda cell: (cell.setup, cell.tasks, *cell.names.values(), *cell.budget.values()),
    lambda cell: (cell.setup, *cell.names.values(), *cell.budget.values()),
    lambda cell: tuple(cell.variants.values()),
    lambda cell: tuple(cell.names.values()),
    lambda cell: cell.label,
    lambda cell: (cell.names["vendor"], cell.names["dataset"]),
    lambda cell: cell.names["vendor"],
)


class MatchedCell:
    """A cell as it was and as it is. `scores` has `before` and `after` for each task that both scored."""

    def __init__(self, old: CellResults, new: CellResults, *, private: bool) -> None:
        self.old = old
        self.new = new
        self.private = private
        self.label = new.label if old.label == new.label else f"{old.label} → {new.label}"
        self.old_grades, self.new_grades = _by_a_shared_judge(old, new)
        before = old.task_scores(self.old_grades.frame["score"])
        after = new.task_scores(self.new_grades.frame["score"])
        self.scores = pd.DataFrame({"before": before, "after": after}).dropna()

    @property
    def untested_reason(self) -> str:
        """Why the change cannot be tested, or nothing if it can."""
        if self.old_grades.judge.key != self.new_grades.judge.key:
            return "no judge graded both sweeps. Give them one with `evalcore rejudge`"
        incomplete = []
        if not self.old_grades.complete:
            incomplete.append("the first")
        if not self.new_grades.complete:
            incomplete.append("the second")
        if incomplete:
            return f"it is incomplete in {' and '.join(incomplete)} sweep. Finish it with `evalcore resume`"
        if self.scores.empty:
            return "no task has a score in both sweeps. Run both on the same tasks"
        return ""


def match_cells(old: SweepResults, new: SweepResults) -> list[MatchedCell]:
    """In the order of the new sweep. Refuses sweeps that have no cell in common."""
    matches = []
    for new_cell, old_cell in _partners(old.cells, new.cells).items():
        private = old_cell.label in old.withheld or new_cell.label in new.withheld
        matches.append(MatchedCell(old_cell, new_cell, private=private))
    if not matches:
        raise Refusal(
            f"No cell of {old.folder} ({_labels(old)}) is the clear match of one in {new.folder} "
            f"({_labels(new)}). Compare sweeps that share a vendor, with the same presets where it has "
            "several cells."
        )
    return matches


def _partners(old: list[CellResults], new: list[CellResults]) -> dict[CellResults, CellResults]:
    """The old cell that is most like each new one. Where two are equally alike, there is none."""
    if len(old) == len(new) == 1:
        return {new[0]: old[0]}
    partners: dict[CellResults, CellResults] = {}
    for key in _LIKENESS:
        for cell in new:
            before = [c for c in old if c not in partners.values() and key(c.entry) == key(cell.entry)]
            after = [c for c in new if c not in partners and key(c.entry) == key(cell.entry)]
            if len(before) == 1 and after == [cell]:
                partners[cell] = before[0]
    return {cell: partners[cell] for cell in new if cell in partners}


def _by_a_shared_judge(old: CellResults, new: CellResults) -> tuple[Grades, Grades]:
    """The grades of the new cell's first judge that the old one had too, or else each cell's own."""
    for new_grades in new.judges.values():
        for old_grades in old.judges.values():
            if old_grades.judge.key == new_grades.judge.key:
                return old_grades, new_grades
    return old.grades, new.grades


def _labels(sweep: SweepResults) -> str:
    return ", ".join(cell.label for cell in sweep.cells)
