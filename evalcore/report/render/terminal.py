"""The results as they are printed when a run ends."""

import math
import sys
from collections.abc import Callable
from dataclasses import replace

from rich.cells import cell_len
from rich.console import Console
from rich.measure import Measurement
from rich.table import Table
from rich.text import Text

from evalcore.report.findings.analysis import Findings
from evalcore.report.findings.judges import judges_tables
from evalcore.report.tables import ReportTable
from evalcore.results.decision import Decision
from evalcore.results.sweep import Sweep
from evalcore.text import excerpt, printable

_MOST_WIDTH = 100
_MOST_ROWS = 12  # of a leaderboard, unless all is asked for
_MOST_LINKS = 3
_MOST_CHARS = 120  # of one value
_DROPPED_IN_TURN = ("p95 ms", "95% interval")  # from a leaderboard that does not fit


def print_results(sweep: Sweep, console: Console, *, verbose: bool = False, files: bool = True) -> None:
    """Each leaderboard with its decision. `files` adds where the report was written."""
    findings = Findings(sweep)
    if verbose:
        for table in findings.tables:
            print_table(table, console)
        console.print()
        for note in findings.notes:
            _say(console, sweep.with_folder(note), "yellow")
    elif sweep.summary["score"].isna().all():  # with nothing to rank, a judge's own tables are the result
        for table in judges_tables(sweep, sweep.cells):
            print_table(table, console)
            console.print()
    for number, board in enumerate(findings.boards):
        if number or verbose:
            console.print()
        print_leaderboard(board.leaderboard, board.decision, console, verbose=verbose)
        for sentence in board.effects:
            _say(console, sentence)
        print_decision(board.decision, console, sweep.with_folder)
    for warning in findings.warnings:
        _say(console, sweep.with_folder(warning), "yellow")
    places = [f"{findings.spend} Report: {sweep.folder / 'report.html'}" if files else findings.spend]
    links = list(findings.links.items())
    places += [f"{label} in Braintrust: {url}" for label, url in (links if verbose else links[:_MOST_LINKS])]
    console.print(Text(printable("\n".join(places))), soft_wrap=True)  # unbroken, so that they can be copied


def print_leaderboard(table: ReportTable, decision: Decision, console: Console, *, verbose: bool) -> None:
    """A long one has only its first rows and the choice."""
    frame = table.frame
    shown = (
        frame
        if verbose
        else frame[(frame.index == decision.pick) | frame.index.isin(frame.index[:_MOST_ROWS])]
    )
    note = table.note
    if len(shown) < len(frame):
        note = f"--verbose shows all {len(frame):,}. {note}".strip()
    table = replace(table, frame=shown)
    for heading in _DROPPED_IN_TURN:
        if heading in table.headings and not _fits(table, console):
            table = replace(table, frame=table.frame.drop(columns=heading))
    _say(console, f"{table.title}\n", "bold")
    _print_grid(table, note, console)
    console.print()


def print_decision(decision: Decision, console: Console, with_folder: Callable[[str], str] = str) -> None:
    _say(console, with_folder(decision.recommendation), "bold")
    for sentence in decision.details:
        _say(console, with_folder(sentence))


def print_table(table: ReportTable, console: Console) -> None:
    _say(console, f"\n{table.caption}", "bold")
    _print_grid(table, table.note, console)


def _print_grid(table: ReportTable, note: str, console: Console) -> None:
    grid = _grid(table, heading_lines=1)
    if _measure(grid, console).maximum > _width(console):
        grid = _grid(table, heading_lines=2)
    console.print(grid, width=_width(console))
    if note:
        _say(console, note, "dim")


def _grid(table: ReportTable, heading_lines: int) -> Table:
    """Headings and labels wrap. A column of figures keeps its width, so that none is broken."""
    rows = [[_one_line(value) for value in row] for row in table.rows()]
    grid = Table(box=None, padding=(0, 0, 0, 2), pad_edge=False)
    for position, (name, is_numeric) in enumerate(zip(table.headings, table.numeric, strict=True)):
        heading = _one_line(name).replace("_", " ")  # so that a judge's long names can wrap
        if is_numeric:
            unbroken = [*heading.split(), *(row[position] for row in rows)]
            width = max([math.ceil(cell_len(heading) / heading_lines), *map(cell_len, unbroken)])
            grid.add_column(Text(heading), justify="right", width=width, overflow="fold")
        else:
            grid.add_column(Text(heading), overflow="fold")
    for row in rows:
        grid.add_row(*map(Text, row))
    return grid


def _fits(table: ReportTable, console: Console) -> bool:
    """Whether it can be drawn with every word whole."""
    return _measure(_grid(table, heading_lines=2), console).minimum <= _width(console)


def _measure(grid: Table, console: Console) -> Measurement:
    return console.measure(grid, options=console.options.update_width(sys.maxsize))


def _one_line(text: str) -> str:
    return printable(excerpt(" ".join(text.split()), _MOST_CHARS))


def _say(console: Console, text: str, style: str = "") -> None:
    """Only a terminal needs its lines broken. Elsewhere a command must stay whole, to be found or copied."""
    console.print(Text(printable(text), style), width=_width(console), soft_wrap=not console.is_terminal)


def _width(console: Console) -> int:
    return min(console.width, _MOST_WIDTH)
