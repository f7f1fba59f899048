"""Why each cell lost the trials that it lost."""

from collections.abc import Sequence

import pandas as pd

from evalcore.report.tables import Table
from evalcore.report.wording import CAUSES
from evalcore.results.cells import CellResults


def causes(cells: Sequence[CellResults]) -> Table:
    rows = []
    for cell in cells:
        frame = cell.grades.frame
        lost = frame["cause"][frame["score"] < 1]
        if frame["score"].notna().any() and not cell.is_baseline:
            counts = {heading: int((lost == cause).sum()) for cause, heading in CAUSES.items()}
            rows.append({"Cell": cell.label, "Lost": len(lost), **counts})
    table = pd.DataFrame(rows, columns=["Cell", "Lost", *CAUSES.values()])
    note = (
        "Trials short of full marks. The cause is unknown where the judge uses no gold, "
        "or the gold cannot be looked for in the hits."
    )
    return Table("causes", "Causes of loss", table if table["Lost"].any() else table[:0], note)
