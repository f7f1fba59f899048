"""The results as they are printed when a run ends."""

from dataclasses import replace

from rich import box
from rich.cells import cell_len
from rich.console import Console, JustifyMethod
from rich.table import Table as Grid
from rich.text import Text

from evalcore.report.sweep import Sweep
from evalcore.report.tables import Table
from evalcore.text import excerpt, printable

_WIDTH = 100
_MOST_ROWS = 16
_LONGEST_WORD = 30  # that is kept in one piece
_SHOWN = ("across", "scores", "judge")  # the other tables are for the written reports
_EXPENDABLE = ("Median tokens", "Per correct", "p95 ms", "Run SD", "p50 ms", "Per 1,000 tasks")


def print_results(sweep: Sweep, console: Console, *, files: bool = True) -> None:
    """The ranked tables, then the decision. `files` adds where the reports were written."""
    findings = sweep.findings
    for board in findings.boards:
        print_table(board.leaderboard, console)
    for table in findings.tables:
        short = table.kind in _SHOWN and len(table.frame) <= _MOST_ROWS
        if short and _fits(_columns(table), _width(console)):
            print_table(replace(table, note=""), console)
    for board in findings.boards:
        _say(console, f"\n{board.title}" if len(findings.boards) > 1 else "", "bold")
        for sentence in board.sentences:
            _say(console, sentence)
    for note in findings.notes:
        _say(console, note, "yellow")

    places = [f"{label} in Braintrust: {url}" for label, url in findings.links.items()]
    if files:
        places += [f"Report: {sweep.folder / 'report.html'}"]
        places += ["Beside it: report.md, summary.csv, trials.csv and comparisons.csv"]
    if places:  # never broken across lines, so that they can be copied
        console.print(Text(printable("\n".join(["", *places]))), soft_wrap=True)


def print_table(table: Table, console: Console) -> None:
    width = _width(console)
    _say(console, f"\n{table.caption}", "bold")
    console.print(_grid(_fitting(_columns(table), width), width), width=width)
    if table.note:
        _say(console, table.note, "dim")


def _say(console: Console, text: str, style: str = "") -> None:
    console.print(Text(printable(text), style), width=_width(console))


def _width(console: Console) -> int:
    return min(console.width, _WIDTH)


class _Column:
    def __init__(self, heading: str, cells: list[str], numeric: bool) -> None:
        self.heading = printable(heading).replace("_", " ")  # so that a judge's long names can wrap
        self.cells = [printable(excerpt(" ".join(text.split()), 120)) for text in cells]
        self.numeric = numeric
        words = self.heading.split()
        breaks = ((" ".join(words[:n]), " ".join(words[n:])) for n in range(len(words) + 1))
        two_lines = min(max(map(cell_len, lines)) for lines in breaks)
        self.width = max(1, two_lines, *map(cell_len, self.cells))
        longest_word = max(map(cell_len, " ".join([*words, *self.cells]).split()), default=1)
        self.least_width = self.width if numeric else min(longest_word, _LONGEST_WORD)


def _columns(table: Table) -> list[_Column]:
    rows, numeric = table.rows(), table.numeric
    return [_Column(name, [row[n] for row in rows], numeric[n]) for n, name in enumerate(table.headings)]


def _fitting(columns: list[_Column], width: int) -> list[_Column]:
    """A figure or a label is never cut short. Labels wrap, and then the lesser columns go."""
    for heading in _EXPENDABLE:
        if not _fits(columns, width):
            columns = [column for column in columns if column.heading != heading]
    return columns


def _fits(columns: list[_Column], width: int) -> bool:
    return sum(column.least_width + 1 for column in columns) - 1 <= width


def _grid(columns: list[_Column], width: int) -> Grid:
    widths = [max(column.width, cell_len(column.heading)) for column in columns]
    if sum(widths) + 2 * (len(columns) - 1) > width:
        widths = [column.width for column in columns]
    gap = 2 if sum(widths) + 2 * (len(columns) - 1) <= width else 1
    while sum(widths) + gap * (len(columns) - 1) > width:
        spare = [now - column.least_width for now, column in zip(widths, columns, strict=True)]
        if max(spare) <= 0:
            break
        widths[spare.index(max(spare))] -= 1
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, gap - 1, 0, 0))
    for column, fixed in zip(columns, widths, strict=True):
        side: JustifyMethod = "right" if column.numeric else "left"
        grid.add_column(Text(column.heading), justify=side, width=fixed, overflow="fold")
    for row in zip(*(column.cells for column in columns), strict=True):
        grid.add_row(*map(Text, row))
    return grid
