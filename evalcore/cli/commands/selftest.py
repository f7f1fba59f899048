"""`evalcore selftest`: find problems before a sweep does."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table

from evalcore.cli.console import out
from evalcore.text import dollars, plural, printable

if TYPE_CHECKING:
    from evalcore.cli.selftest.check import Check
    from evalcore.contracts.backend import Backend
    from evalcore.contracts.judge import ModelJudge

_MARKS = {True: ("ok", "green"), False: ("FAIL", "red"), None: ("", "")}


def command(
    overrides: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[OVERRIDES]", help="The datasets, vendors and judges to check, as for a run."
        ),
    ] = None,
    live: Annotated[
        bool, typer.Option("--live", help="Also make small, billed calls to each vendor and model judge.")
    ] = False,
) -> None:
    """Check the presets, the data, the judges and the keys. Free, unless --live."""
    from evalcore.cli.selftest.free import Selftest
    from evalcore.cli.selftest.live import vendors_to_call

    selftest = Selftest(overrides or [])
    passed = _show(selftest.checks())
    if live:
        passed &= _call(vendors_to_call(selftest.named_vendors, selftest.all_vendors))
        passed &= _grade_planted_answers(selftest.model_judges())
    else:
        out().print("\nNothing was billed. `evalcore selftest --live` also calls the vendors and judges.")
    if not passed:
        raise typer.Exit(1)


def _call(backends: "list[Backend]") -> bool:
    import asyncio

    from evalcore.cli.selftest.live import check_vendors, list_price

    if not backends:
        out().print("\nNo vendor was called, as none is set up. Set a key, or name one with vendor=NAME.")
        return False
    prices = ", ".join(f"{backend.name} ({dollars(list_price(backend))})" for backend in backends)
    out().print(printable(f"\nThis is billed: one call each to {plural(len(backends), 'vendor')}: {prices}."))
    return _show(asyncio.run(check_vendors(backends)))


def _grade_planted_answers(judges: "list[ModelJudge]") -> bool:
    import asyncio

    from evalcore.cli.selftest.planted import PLANTED, check_judges

    if not judges:
        return True
    out().print(f"\nThis is billed: each model judge that has its key grades {len(PLANTED)} planted cases.")
    return _show(asyncio.run(check_judges(judges)))


def _show(checks: "Iterable[Check]") -> bool:
    """Print the checks, and return whether none has failed."""
    table = Table.grid(padding=(0, 2))
    table.add_column(min_width=4, no_wrap=True)
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    all_passed = True
    for check in checks:
        mark, colour = _MARKS[check.passed]
        table.add_row(mark, printable(check.subject), printable(check.text), style=colour)
        if check.passed is False:
            all_passed = False
    out().print(table)
    return all_passed
