"""What `compare` and `trend` share."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer
from rich.text import Text

from evalcore.cli import console
from evalcore.report.changes.gates import DEFAULT_LIMITS
from evalcore.text import printable

if TYPE_CHECKING:
    from evalcore.report.table import ReportTable

_LIMITS = ",".join(f"{gate}={limit:.0%}" for gate, limit in DEFAULT_LIMITS.items())
_HELP = (
    "Exit 1 if any of score,latency,errors,cost that you name is shown to be worse by more than its limit, "
    f"or could not be tested. Set a limit as in the defaults: {_LIMITS}. Score and errors are in points."
)

FailOn: TypeAlias = Annotated[list[str] | None, typer.Option("--fail-on", metavar="NAMES", help=_HELP)]


def print_changes(tables: "Iterable[ReportTable]", sentences: Iterable[str]) -> None:
    from evalcore.report.render.terminal import print_table

    out = console.out()
    for table in tables:
        print_table(table, out)
    out.print()
    for sentence in sentences:
        out.print(Text(printable(sentence)), soft_wrap=not out.is_terminal)
