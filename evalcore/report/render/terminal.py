"""The results as they are printed when a run ends."""

import re
import shlex
import sys
from dataclasses import replace

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.measure import Measurement
from rich.table import Table
from rich.text import Text

from evalcore.report.sweep import Sweep
from evalcore.report.tables import ReportTable
from evalcore.text import excerpt, printable

_MOST_WIDTH = 100
_MOST_ROWS = 16
_MOST_CHARS = 120  # of one value
# The other tables are for the written reports.
_SHOWN_KINDS = ("across", "scores", "judge", "filters")
_SHOWN_WITH_ONE_LEADERBOARD = ("hits", "two_vendors")  # each leaderboard has its own
_DROPPED_IN_TURN = (
    "Median tokens",
    "Cost per correct",
    "Cost per full score",
    "Latency p95 ms",
    "Run SD",
    "Latency p50 ms",
    "Vendor errors",  # which are among the trials with failed calls
    "p95 wait ms",
    "Search cost per 1,000",
    "Cost per 1,000 tasks",
)
_COMMAND_ON_A_FOLDER = re.compile(r"(evalcore \w+) FOLDER\b")


def print_results(sweep: Sweep, console: Console, *, files: bool = True) -> None:
    """The ranked tables, then the decision. `files` adds where the reports were written."""
    _print_tables(sweep, console)
    _print_closing_text(sweep, console)
    places = [f"{label} in Braintrust: {url}" for label, url in sweep.findings.links.items()]
    if files:
        places.append(f"Report: {sweep.folder / 'report.html'}")
        places.append("Beside it: report.md, summary.csv, trials.csv and comparisons.csv")
    if places:  # never broken across lines, so that they can be copied
        console.print(Text(printable("\n".join(["", *places]))), soft_wrap=True)


def print_table(table: ReportTable, console: Console) -> None:
    for heading in _DROPPED_IN_TURN:
        if heading in table.headings and not _fits(table, console):
            table = replace(table, frame=table.frame.drop(columns=heading))
    _say(console, f"\n{table.caption}", "bold")
    grid = _grid(table, heading_lines=1)
    if _measure(grid, console).maximum > _width(console):
        grid = _grid(table, heading_lines=2)
    console.print(grid, width=_width(console))
    if table.note:
        _say(console, table.note, "dim")


def _grid(table: ReportTable, heading_lines: int) -> Table:
    """Headings and labels wrap. A column of figures keeps its width, so that none is broken."""
    rows = [[_one_line(value) for value in row] for row in table.rows()]
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=0)
    for position, (name, is_numeric) in enumerate(zip(table.headings, table.numeric, strict=True)):
        heading = _one_line(name).replace("_", " ")  # so that a judge's long names can wrap
        if is_numeric:
            unbroken = [*heading.split(), *(row[position] for row in rows)]
            width = max([cell_len(heading) // heading_lines + 1, *map(cell_len, unbroken)])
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


def _print_tables(sweep: Sweep, console: Console) -> None:
    for board in sweep.findings.boards:
        print_table(board.leaderboard, console)
    kinds = list(_SHOWN_KINDS)
    if len(sweep.findings.boards) == 1:
        kinds += _SHOWN_WITH_ONE_LEADERBOARD
    for table in sweep.findings.tables:
        if table.kind in kinds and len(table.frame) <= _MOST_ROWS and _fits(table, console):
            print_table(replace(table, note=""), console)


def _print_closing_text(sweep: Sweep, console: Console) -> None:
    def say(text: str, style: str = "") -> None:
        _say(console, _with_folder(text, sweep), style)

    findings = sweep.findings
    if findings.warnings:
        console.print()
    for warning in findings.warnings:
        say(warning)
    for board in findings.boards:
        console.print()
        if len(findings.boards) > 1:
            say(board.title, "bold")
        for sentence in board.sentences:
            say(sentence, "bold" if sentence == board.recommendation else "")
    if findings.other_axes:
        console.print()
    for sentence in findings.other_axes:
        say(sentence)
    for note in findings.notes:
        say(note, "yellow")


def _with_folder(text: str, sweep: Sweep) -> str:
    """A written report may be shared, so its commands name no path. On the terminal they should run."""
    return _COMMAND_ON_A_FOLDER.sub(lambda command: f"{command[1]} {shlex.quote(str(sweep.folder))}", text)


def _say(console: Console, text: str, style: str = "") -> None:
    console.print(Text(printable(text), style), width=_width(console))


def _width(console: Console) -> int:
    return min(console.width, _MOST_WIDTH)
