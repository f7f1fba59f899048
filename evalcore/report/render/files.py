"""The files that are written after every run."""

from evalcore.report.render import markdown
from evalcore.report.render.csv import write_csv
from evalcore.report.render.html import page
from evalcore.report.sweep import Sweep
from evalcore.store.folder import replace_file

_PRIVATE_COLUMNS = ["question", "gold", "answer", "reason", "error"]


def write_reports(sweep: Sweep) -> None:
    trials = sweep.trials
    if sweep.withheld:
        trials = trials.copy()
        trials.loc[trials["cell"].isin(sweep.withheld), _PRIVATE_COLUMNS] = ""
    write_csv(sweep.folder / "summary.csv", sweep.summary)
    write_csv(sweep.folder / "trials.csv", trials)
    write_csv(sweep.folder / "comparisons.csv", sweep.comparisons)
    replace_file(sweep.folder / "report.md", markdown.render(sweep))
    replace_file(sweep.folder / "report.html", page.render(sweep))
