"""`evalcore compare`: the change from one sweep to another."""

from pathlib import Path
from typing import Annotated

import typer

from evalcore.cli.watching import FailOn, print_changes

_GATE = "Exit 1 if a cell's score is shown to be worse, or could not be tested."


def command(
    before: Annotated[Path, typer.Argument(metavar="BEFORE", help="The earlier sweep's folder.")],
    after: Annotated[Path, typer.Argument(metavar="AFTER", help="The later sweep's folder.")],
    fail_on: FailOn = None,
    fail_on_regression: Annotated[bool, typer.Option("--fail-on-regression", help=_GATE)] = False,
    flips: Annotated[int, typer.Option(min=0, help="How many flipped tasks to list for each cell.")] = 10,
) -> None:
    """Compare two sweeps: their score, latency, errors, cost and config, and the tasks that flipped."""
    from evalcore.report.changes.compare import SweepComparison
    from evalcore.report.changes.gates import parse_gates
    from evalcore.report.sweep import Sweep

    gates = parse_gates(fail_on or [])
    comparison = SweepComparison(Sweep(before), Sweep(after), gates)
    print_changes(comparison.tables(most_flips=flips), comparison.sentences())
    may_have_regressed = comparison.regressions or comparison.untested
    if comparison.failures() or (fail_on_regression and may_have_regressed):
        raise typer.Exit(1)
