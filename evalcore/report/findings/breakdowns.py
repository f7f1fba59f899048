"""Scores by the tasks' metadata."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from evalcore.report.tables import Table, percent
from evalcore.results.cells import CellResults

_MOST_VALUES = 12  # of a metadata column that is picked unasked
_MOST_COLUMNS = 4


def breakdowns(cells: Sequence[CellResults], columns: Sequence[str]) -> Iterator[Table]:
    """Scores by metadata, with a row for each value and a column for each cell."""
    scores = {cell.label: cell.task_scores().to_numpy() for cell in cells}
    for column in columns:
        tasks = pd.concat(
            pd.DataFrame(
                {"cell": cell.label, "score": scores[cell.label], "value": _values(cell, column)}
            ).explode("value")
            for cell in cells
        )
        groups = tasks.dropna().groupby(["value", "cell"])["score"]
        means = groups.mean().unstack().reindex(columns=list(scores))
        counts = groups.count().groupby("value").max().rename("Tasks")
        frame = pd.concat([counts, means], axis=1).iloc[(-counts.to_numpy()).argsort(kind="stable")]
        frame = frame.rename_axis(f"{column} (metadata)" if column in frame else column).reset_index()
        note = "Small groups are noisy, and these gaps are not tested."
        yield Table("by", f"Scores by {column}", frame, note, dict.fromkeys(scores, percent))


def metadata_columns(cells: Sequence[CellResults]) -> list[str]:
    return list(dict.fromkeys(name for cell in cells for task in cell.tasks for name in task.metadata))


def telling_columns(cells: Sequence[CellResults]) -> list[str]:
    """The metadata columns that sort tasks into a few groups with short names."""
    cell = max(cells, key=lambda cell: len(cell.tasks))
    most = min(_MOST_VALUES, len(cell.tasks) // 2)
    found = {name: set().union(*_values(cell, name)) for name in metadata_columns([cell])}
    few = [name for name, values in found.items() if 1 < len(values) <= most and max(map(len, values)) <= 60]
    return few[:_MOST_COLUMNS]


def _values(cell: CellResults, column: str) -> list[list[str]]:
    """Each task's values in a column. A list puts a task in several groups."""

    def each(value: Any) -> list[str]:
        parts = value if isinstance(value, list) else [value]
        return list(dict.fromkeys(str(part) for part in parts if part not in (None, ""))) or ["(none)"]

    return [each(task.metadata.get(column)) for task in cell.tasks]
