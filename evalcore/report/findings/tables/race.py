"""A race's gaps to its pick."""

from collections.abc import Sequence

import pandas as pd

from evalcore.report.findings.tables.pairs import explaining_doubt
from evalcore.report.formats import Format, interval_ends, points, signed_interval
from evalcore.report.table import ReportTable
from evalcore.results.cells import CellResults
from evalcore.results.comparisons import pairs_of

_FORMATS: dict[str, Format] = {"Its lead": points, "95% interval": signed_interval}


def leads_table(front: str, cells: Sequence[CellResults], pairs: pd.DataFrame) -> ReportTable:
    against = pairs_of(pairs, front)
    rivals = [cell.label for cell in cells if cell.label in against.index and not cell.is_baseline]
    rows = against.loc[rivals].reset_index()
    frame = pd.DataFrame(
        {
            "Against": rows["b"],
            "Tasks": rows["tasks"],
            "Its lead": rows["diff"],
            "95% interval": interval_ends(rows),
            "Verdict": rows["verdict"].where(rows["caveat"] == "", rows["caveat"]),
        }
    )
    note = "In points, on the tasks that both ran. It is better only than a vendor that it dropped."
    return ReportTable("race", f"{front} against the others", frame, explaining_doubt(note, frame), _FORMATS)
