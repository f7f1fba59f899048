"""The flagged tasks, counted and listed."""

from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from evalcore.report.findings.flags import TaskFlags
from evalcore.report.tables import ReportTable
from evalcore.report.transcript import FLAG_HEADINGS
from evalcore.results.cells import CellResults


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
