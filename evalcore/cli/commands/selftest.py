"""`evalcore selftest`: find problems before a sweep does."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table

from evalcore.cli.console import out
from evalcore.text import dollars, plural, printable

if TYPE_CHECKING:
    from evalcore.cli.selftest import Finding
    from evalcore.contracts.backend import Backend

_MARKS = {True: ("ok", "green"), False: ("FAIL", "red"), None: ("", "")}


def command(
    overrides: Annotated[
        list[str] | None,
        typer.Argument(metavar="[OVERRIDES]", help="The datasets and vendors to check, as for a run."),
    ] = None,
    live: Annotated[
        bool, typer.Option("--live", help="Also make one small, billed call to each vendor that is set up.")
    ] = False,
) -> None:
    """Check the presets, the data, the judges and the keys. Free, unless --live."""
    from evalcore.cli.selftest import Selftest

    selftest = Selftest(overrides or [])
    passed = _show(selftest.free())
    if live:
        passed &= _call(selftest.to_call())
    else:
        out().print(
            "\nNothing was billed. `evalcore selftest --live` also calls each vendor that has its key."
        )
    if not passed:
        raise typer.Exit(1)


def _call(backends: "list[Backend]") -> bool:
    import asyncio

    from evalcore.cli.selftest import list_price, live

    if not backends:
        out().print("\nNo vendor was called, as none is set up. Set a key, or name one with vendor=NAME.")
        return False
    prices = ", ".join(f"{backend.name} ({dollars(list_price(backend))})" for backend in backends)
    out().print(printable(f"\nThis is billed: one call each to {plural(len(backends), 'vendor')}: {prices}."))
    return _show(asyncio.run(live(backends)))


def _show(findings: "Iterable[Finding]") -> bool:
    """Print the findings, and return whether none is a problem."""
    table, passed = Table.grid(padding=(0, 2)), True
    table.add_column(min_width=4, no_wrap=True)
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for subject, text, ok in findings:
        mark, colour = _MARKS[ok]
        table.add_row(mark, printable(subject), printable(text), style=colour)
        passed &= ok is not False
    out().print(table)
    return passed
