"""The tables that lead to tasks: why they were lost, their flags, and scores by their metadata."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import pandas as pd

from evalcore.records import Task
from evalcore.report.findings.titles import with_scope
from evalcore.report.tables import ReportTable, percent
from evalcore.report.transcript import CAUSE_HEADINGS, FLAG_HEADINGS
from evalcore.results.cells import CellResults
from evalcore.results.labels import PASS_MARK, labels_of
from evalcore.results.sweep import Sweep

TaskFlags: TypeAlias = dict[tuple[str, str], set[str]]
"""The flags of each task that has any, by the cell's label and the task's id."""

# Limits on the metadata columns that are shown unasked.
_MOST_COLUMNS = 4
_MOST_VALUES = 12
_LONGEST_VALUE = 60


def find_flags(cells: Sequence[CellResults]) -> TaskFlags:
    """Those of the trials, and `disputed` where a person's label is not the judge's grade."""
    flagged: TaskFlags = defaultdict(set)
    for cell in cells:
        trials = cell.trials
        flags = trials["flags"]
        if cell.store.labels.scores:
            labels = labels_of(cell).scores
            is_disputed = labels.notna() & ((labels >= PASS_MARK) != (trials["score"] >= PASS_MARK))
            flags = flags.mask(is_disputed, flags + " disputed")
        for task_id, names in zip(trials["task_id"][flags != ""], flags[flags != ""], strict=True):
            flagged[cell.label, task_id].update(names.split())
    return dict(flagged)


def causes_table(cells: Sequence[CellResults]) -> ReportTable:
    """In shares of each cell's trials, since a race gives its cells different numbers of them."""
    rows = []
    for cell in cells:
        graded = cell.trials["score"].count()
        if graded and not cell.is_baseline and not cell.judge.pairing:
            causes = cell.trials["cause"][cell.trials["score"] < 1].tolist()
            shares = {heading: causes.count(cause) / graded for cause, heading in CAUSE_HEADINGS.items()}
            rows.append({"Vendor": cell.label, "Lost": len(causes) / graded, **shares})
    headings = ["Lost", *CAUSE_HEADINGS.values()]
    frame = pd.DataFrame(rows if any(row["Lost"] for row in rows) else [], columns=["Vendor", *headings])
    note = (
        "The share of the graded trials that fell short of full marks. The cause is unknown where the judge "
        "uses no gold, or the gold cannot be looked for in the hits."
    )
    return ReportTable("causes", "Causes of loss", frame, note, dict.fromkeys(headings, percent))


def flag_counts_table(cells: Sequence[CellResults], flagged: TaskFlags) -> ReportTable:
    rows = [(label, FLAG_HEADINGS[flag]) for (label, _), flags in flagged.items() for flag in flags]
    counts = pd.DataFrame(rows, columns=["Vendor", "flag"]).value_counts().unstack(fill_value=0)
    labels = [cell.label for cell in cells if cell.label in counts.index]
    headings = [heading for heading in FLAG_HEADINGS.values() if heading in counts]
    frame = counts.reindex(labels)[headings].reset_index()
    return ReportTable("flags", "Flags", frame, "Counts of tasks. They stay in the score.")


def flagged_tasks_table(cells: Sequence[CellResults], flagged: TaskFlags, withheld: set[str]) -> ReportTable:
    """The tasks worth reading. Those answered without search are only counted, since they can be many."""
    cells_by_row: dict[tuple[str, ...], int] = defaultdict(int)
    for cell in cells:
        for task in cell.tasks:
            flags = flagged.get((cell.label, task.id), set()) - {"no_search"}
            for flag in sorted(flags):
                question = "" if cell.label in withheld else task.question
                gold = "" if cell.label in withheld else " | ".join(task.gold)
                cells_by_row[task.id, FLAG_HEADINGS[flag], question, gold] += 1
    rows = [(*row, count) for row, count in cells_by_row.items()]
    frame = pd.DataFrame(rows, columns=["Task", "Flag", "Question", "Gold", "Vendors"])
    return ReportTable("flagged", "Flagged tasks", frame, "Read one with: evalcore show FOLDER TASK")


def breakdown_tables(sweep: Sweep) -> Iterator[ReportTable]:
    for board in sweep.leaderboards:
        for column in _columns_to_show(sweep, board.cells):
            yield with_scope(_breakdown(board.cells, column), board.cells, sweep.cells)


def metadata_columns(cells: Sequence[CellResults]) -> list[str]:
    tasks = (task for cell in cells for task in cell.tasks)
    return list(dict.fromkeys(name for task in tasks for name in task.metadata))


def _columns_to_show(sweep: Sweep, cells: Sequence[CellResults]) -> list[str]:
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
