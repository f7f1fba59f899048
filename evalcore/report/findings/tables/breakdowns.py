"""Scores by the tasks' metadata."""

from collections.abc import Iterator, Sequence

import pandas as pd

from evalcore.records import Task
from evalcore.report.findings.titles import with_scope
from evalcore.report.tables import ReportTable, percent
from evalcore.results.cells import CellResults
from evalcore.results.rankings import with_same_conditions_and_judge
from evalcore.results.sweep import SweepResults

# Limits on the metadata columns that are shown unasked.
_MOST_COLUMNS = 4
_MOST_VALUES = 12
_LONGEST_VALUE = 60


def breakdown_tables(sweep: SweepResults, cells: Sequence[CellResults]) -> Iterator[ReportTable]:
    for group in with_same_conditions_and_judge(cells):
        for column in _columns_to_show(sweep, group):
            yield with_scope(_breakdown(group, column), group, cells)


def metadata_columns(cells: Sequence[CellResults]) -> list[str]:
    tasks = (task for cell in cells for task in cell.tasks)
    return list(dict.fromkeys(name for task in tasks for name in task.metadata))


def _columns_to_show(sweep: SweepResults, cells: Sequence[CellResults]) -> list[str]:
    if sweep.settings.by is not None:
        known = metadata_columns(cells)
        return [name for name in sweep.settings.by if name in known]
    if cells[0].label in sweep.withheld:  # unasked, nothing of a private dataset is shown
        return []
    return _columns_with_few_values(cells)[:_MOST_COLUMNS]


def _columns_with_few_values(cells: Sequence[CellResults]) -> list[str]:
    """The metadata columns that sort tasks into a few groups with short names."""
    largest = max(cells, key=lambda cell: len(cell.tasks))
    most_values = min(_MOST_VALUES, len(largest.tasks) // 2)
    columns = []
    for name in metadata_columns([largest]):
        values = {value for task in largest.tasks for value in _values(task, name)}
        if 1 < len(values) <= most_values and all(len(value) <= _LONGEST_VALUE for value in values):
            columns.append(name)
    return columns


def _breakdown(cells: Sequence[CellResults], column: str) -> ReportTable:
    """A row for each value, the commonest first, and a column for each cell."""
    labels = [cell.label for cell in cells]
    tasks = pd.concat(_scores_with_values(cell, column) for cell in cells)
    scores = tasks.dropna().groupby(["value", "cell"])["score"]
    means = scores.mean().unstack().reindex(columns=labels)
    counts = scores.count().groupby("value").max().rename("Tasks")
    commonest_first = (-counts.to_numpy()).argsort(kind="stable")
    frame = pd.concat([counts, means], axis=1).iloc[commonest_first]
    heading = f"{column} (metadata)" if column in frame else column
    frame = frame.rename_axis(heading).reset_index()
    note = "Small groups are noisy, and these gaps are not tested."
    return ReportTable("by", f"Scores by {column}", frame, note, dict.fromkeys(labels, percent))


def _scores_with_values(cell: CellResults, column: str) -> pd.DataFrame:
    """Tasks that count as one do so under each value that any of them has."""
    values = [_values(task, column) for task in cell.tasks]
    tasks = pd.DataFrame(
        {"group": cell.index.groups, "score": cell.task_scores().to_numpy(), "value": values}
    )
    groups = tasks.explode("value").groupby(["value", "group"])["score"].mean()
    return groups.reset_index().assign(cell=cell.label)


def _values(task: Task, column: str) -> list[str]:
    """A task's values in a column. A list puts it in several groups."""
    value = task.metadata.get(column)
    parts = value if isinstance(value, list) else [value]
    texts = [str(part) for part in parts if part not in (None, "")]
    return list(dict.fromkeys(texts)) or ["(none)"]
