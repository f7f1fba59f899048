"""The results as they are printed when a run ends."""

import re
import shlex
from dataclasses import replace

from rich.console import Console
from rich.text import Text

from evalcore.report.render.terminal_table import fits, grid
from evalcore.report.sweep import Sweep
from evalcore.report.table import ReportTable
from evalcore.text import printable

_MOST_WIDTH = 100
_MOST_ROWS = 16
# The other tables are for the written reports.
_SHOWN_KINDS = ("across", "scores", "judge", "filters")
_SHOWN_WITH_ONE_LEADERBOARD = ("hits", "two_vendors")  # each leaderboard has its own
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
    width = _width(console)
    _say(console, f"\n{table.caption}", "bold")
    console.print(grid(table, width), width=width)
    if table.note:
        _say(console, table.note, "dim")


def _print_tables(sweep: Sweep, console: Console) -> None:
    for board in sweep.findings.boards:
        print_table(board.leaderboard, console)
    kinds = list(_SHOWN_KINDS)
    if len(sweep.findings.boards) == 1:
        kinds += _SHOWN_WITH_ONE_LEADERBOARD
    for table in sweep.findings.tables:
        if table.kind in kinds and len(table.frame) <= _MOST_ROWS and fits(table, _width(console)):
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
