"""What the judges add: their further scores, and tables of their own."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

import pandas as pd

from evalcore.report.findings.titles import with_scope
from evalcore.report.tables import ReportTable
from evalcore.results.cells import CellResults
from evalcore.results.rankings import conditions
from evalcore.results.summary import LAST_OWN_COLUMN
from evalcore.results.sweep import SweepResults

_TASK_COLUMNS = {"task_id", "question", "gold", "answer"}


def further_scores_table(summary: pd.DataFrame) -> ReportTable:
    first_of_judges = list(summary.columns).index(LAST_OWN_COLUMN) + 1
    scores = summary.iloc[:, first_of_judges:].dropna(axis=1, how="all")
    has_any = scores.notna().any(axis=1)
    frame = pd.concat([summary["cell"].rename("Vendor"), scores], axis=1)[has_any]
    return ReportTable(
        "scores", "Further scores", frame, "From the judges, under their names in summary.csv."
    )


def judges_tables(sweep: SweepResults, cells: Sequence[CellResults]) -> Iterator[ReportTable]:
    groups: dict[tuple[Hashable, str], list[CellResults]] = defaultdict(list)
    for cell in cells:
        for judge in cell.judges:
            groups[conditions(cell), judge].append(cell)
    for (_, judge), group in groups.items():
        is_private = any(cell.label in sweep.withheld for cell in group)
        for title, frame in sweep.judge_hooks.tables(group, judge).items():
            if is_private and _may_hold_task_text(frame, group):
                continue
            yield with_scope(ReportTable("judge", title, frame, f"From the judge {judge}."), group, cells)


def _may_hold_task_text(frame: pd.DataFrame, cells: Sequence[CellResults]) -> bool:
    """It cannot if it has a row for each cell at most, and no words but the cells' names."""
    if len(frame) > len(cells) or _TASK_COLUMNS & set(frame.columns):
        return True
    names = {name for cell in cells for name in (cell.label, *cell.entry.names.values())}
    values = frame.select_dtypes(exclude=["number", "bool"]).to_numpy().ravel()
    other_texts = {str(value) for value in values} - names
    return any(character.isalpha() for text in other_texts for character in text)
