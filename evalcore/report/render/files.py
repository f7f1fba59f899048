"""The files that are written after every run."""

import json

from evalcore.report.findings.analysis import Findings
from evalcore.report.render import markdown
from evalcore.report.render.csv import write_csv
from evalcore.report.render.html import page
from evalcore.results.sweep import Sweep
from evalcore.store.folder import replace_file

DECISION = "decision.json"
_PRIVATE_COLUMNS = ["question", "gold", "answer", "reason", "error"]


def write_reports(sweep: Sweep) -> None:
    write_figures(sweep)
    write_pages(Findings(sweep))


def write_figures(sweep: Sweep) -> None:
    """The files for programs."""
    trials = sweep.trials
    if sweep.withheld:
        is_private = trials["cell"].isin(sweep.withheld)
        metadata = {name for cell in sweep.cells for task in cell.tasks for name in task.metadata}
        own = [f"metadata_{name}" if f"metadata_{name}" in trials else name for name in metadata]
        trials = trials.assign(
            **{name: trials[name].mask(is_private) for name in (*_PRIVATE_COLUMNS, *own) if name in trials}
        )
    write_csv(sweep.folder / "summary.csv", sweep.summary)
    write_csv(sweep.folder / "trials.csv", trials)
    write_csv(sweep.folder / "comparisons.csv", sweep.comparisons)
    decision = {
        "pick": sweep.decision.pick,
        "is_established": sweep.decision.is_established,
        "text": " ".join(board.decision.recommendation for board in sweep.leaderboards),
        "spent_usd": round(sweep.store.spent_usd(), 9),
    }
    replace_file(sweep.folder / DECISION, json.dumps(decision, indent=1) + "\n")


def write_pages(findings: Findings) -> None:
    replace_file(findings.sweep.folder / "report.md", markdown.render(findings))
    replace_file(findings.sweep.folder / "report.html", page.render(findings))
