"""Why each cell lost the trials that it lost."""

from collections.abc import Sequence

import pandas as pd

from evalcore.report.tables import ReportTable
from evalcore.report.transcript import CAUSE_HEADINGS
from evalcore.results.cells import CellResults

_NOTE = (
    "Trials short of full marks. The cause is unknown where the judge uses no gold, "
    "or the gold cannot be looked for in the hits."
)


def causes_table(cells: Sequence[CellResults]) -> ReportTable:
    rows = []
    for cell in cells:
        grades = cell.trials
        if cell.is_baseline or cell.judge.pairing or grades["score"].isna().all():
            continue
        causes = grades["cause"][grades["score"] < 1]
        counts = {heading: int((causes == cause).sum()) for cause, heading in CAUSE_HEADINGS.items()}
        rows.append({"Vendor": cell.label, "Lost": len(causes), **counts})
    if not any(row["Lost"] for row in rows):
        rows = []
    frame = pd.DataFrame(rows, columns=["Vendor", "Lost", *CAUSE_HEADINGS.values()])
    return ReportTable("causes", "Causes of loss", frame, _NOTE)
