"""What a reader must know before trusting the tables."""

from collections.abc import Iterator

import pandas as pd

from evalcore.errors import suggest
from evalcore.report.findings.breakdowns import metadata_columns
from evalcore.report.findings.flags import Flagged
from evalcore.results.groups import contests
from evalcore.results.sweep import SweepResults
from evalcore.text import excerpt, listed, plural


def caveats(sweep: SweepResults, flagged: Flagged) -> Iterator[str]:
    summary = sweep.summary
    if late := list(summary["cell"][~summary["latency_trusted"]]):
        yield (
            f"Latency could not be trusted for {listed(late)}: this machine was too busy to time the "
            "replies. Lower concurrency or max_lag_ms, or add workers, and run into a new folder."
        )
    for account in ("search", "model", "judge"):
        if unpriced := list(summary["cell"][summary[f"{account}_cost_usd"].isna()]):
            yield f"The {account} cost of {listed(unpriced)} is unknown, because some calls have no price."
    if any(len({cell.entry.tasks for cell in contest}) > 1 for contest in contests(sweep.cells)):
        yield "Some cells in one table ran different tasks. Go by the gaps, which use the tasks they share."
    if leaked := {task for (_, task), flags in flagged.items() if "benchmark_in_hits" in flags}:
        yield f"Search found the benchmark itself in {plural(len(leaked), 'task')}. That inflates scores."
    yield from _unscored(sweep)
    known = metadata_columns(sweep.cells) if sweep.settings.by else []
    for name in sweep.settings.by or ():
        if name not in known:
            yield f"No task has the metadata column '{name}'. {suggest(name, known)}"
    if sweep.withheld:
        yield "A private dataset's text is left out of the reports. share_private=true puts it in."


def _unscored(sweep: SweepResults) -> Iterator[str]:
    shown = [cell.grades for cell in sweep.cells if cell.label not in sweep.withheld]
    errors = [error for grades in shown for error in grades.frame["error"][~grades.scored].tolist() if error]
    if errors:
        yield f"The commonest cause of unscored trials: {excerpt(pd.Series(errors).mode()[0], 300)}"
    behind = {
        label
        for cell in sweep.cells
        for label, grades in cell.judges.items()
        if (cell.grades.scored & ~grades.scored).any()
    }
    for label in sorted(behind):
        yield f"The judge {label} has not graded every trial, so its columns cover fewer of them."
