"""`evalcore compare`: the change from one sweep to another."""

from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from evalcore.cli import console
from evalcore.text import printable

_GATE = "Exit 1 if a cell is shown to be worse, or could not be tested."


def command(
    before: Annotated[Path, typer.Argument(metavar="BEFORE", help="The earlier sweep's folder.")],
    after: Annotated[Path, typer.Argument(metavar="AFTER", help="The later sweep's folder.")],
    fail_on_regression: Annotated[bool, typer.Option("--fail-on-regression", help=_GATE)] = False,
    flips: Annotated[int, typer.Option(min=0, help="How many flipped tasks to list for each cell.")] = 10,
) -> None:
    """Compare two sweeps: the change in score, the config that differs and the tasks that flipped."""
    from evalcore.report.changes.compare import SweepComparison
    from evalcore.report.render.terminal import print_table
    from evalcore.report.sweep import Sweep

    comparison = SweepComparison(Sweep(before), Sweep(after))
    out = console.out()
    for table in comparison.tables(most_flips=flips):
        print_table(table, out)
    out.print()
    for sentence in comparison.sentences():
        out.print(Text(printable(sentence)), soft_wrap=not out.is_terminal)
    if fail_on_regression and (comparison.regressions or comparison.untested):
        raise typer.Exit(1)
