"""The results as they are printed when a run ends."""

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from evalcore.report.sweep import Sweep
from evalcore.report.tables import Table
from evalcore.text import printable

_WIDTH = 100
_MOST_ROWS = 16
_LEAST_TEXT_WIDTH = 16
_SHOWN = ("across", "scores", "judge")  # the other tables are for the written reports
_EXPENDABLE = ("Median tokens", "Per correct", "p95 ms", "Run SD", "p50 ms", "Per 1,000 tasks")


def print_results(sweep: Sweep, console: Console, *, files: bool = True) -> None:
    """The ranked tables, then the decision. `files` says where the reports were written."""
    findings = sweep.findings
    width = min(console.width, _WIDTH)

    def say(text: str = "", style: str = "") -> None:
        # Not wrapped for a pipe, so that a sentence or a path can be searched for and copied.
        console.print(Text(printable(text), style), width=width, soft_wrap=not console.is_terminal)

    compact = [t for t in findings.tables if t.kind in _SHOWN and len(t.frame) <= _MOST_ROWS]
    for table in [board.leaderboard for board in findings.boards] + compact:
        columns = _fitting(table, width)
        if table.kind == "leaderboard" or _least_width(columns) <= width:
            say()
            say(table.title, "bold")
            console.print(_grid(columns, width), width=width)
            if table.kind == "leaderboard":
                say(table.note, "dim")
    for board in findings.boards:
        say()
        if len(findings.boards) > 1:
            say(board.title, "bold")
        for sentence in board.sentences:
            say(sentence)
    for note in findings.notes:
        say(note, "yellow")
    places = [f"{label} in Braintrust: {url}" for label, url in findings.links.items()]
    if files:
        places += [f"Report: {sweep.folder / 'report.html'}"]
        places += ["Beside it: report.md, summary.csv, trials.csv and comparisons.csv"]
    console.print(Text(printable("".join(f"\n{place}" for place in places))), soft_wrap=True)


class _Column:
    def __init__(self, heading: str, cells: list[str], numeric: bool) -> None:
        self.heading = printable(heading) if len(heading) < 10 or not numeric else _spaced(heading)
        self.cells = [printable(" ".join(text.split())) for text in cells]
        self.numeric = numeric
        self.width = max(map(cell_len, [*self.cells, *self.heading.split()]), default=0)
        self.least_width = self.width if numeric else min(self.width, _LEAST_TEXT_WIDTH)


def _spaced(heading: str) -> str:
    """A name such as `correct_given_attempted`, made able to wrap."""
    return printable(heading).replace("_", " ")


def _fitting(table: Table, width: int) -> list[_Column]:
    """A figure is never cut short: text folds, and on a narrow screen the lesser columns go."""
    cells = zip(*table.rows(), strict=True)
    columns = [
        _Column(*column) for column in zip(table.headings, map(list, cells), table.numeric, strict=True)
    ]
    for heading in _EXPENDABLE if table.kind == "leaderboard" else ():
        if _least_width(columns) > width:
            columns = [column for column in columns if column.heading != heading]
    return columns


def _least_width(columns: list[_Column]) -> int:
    return sum(column.least_width + 1 for column in columns) - 1


def _grid(columns: list[_Column], width: int) -> Grid:
    roomy = sum(column.width + 2 for column in columns) - 2 <= width
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, int(roomy), 0, 0))
    for column in columns:
        if column.numeric:
            grid.add_column(Text(column.heading), justify="right", width=max(column.width, 1))
        else:
            grid.add_column(Text(column.heading), overflow="fold")
    for row in zip(*(column.cells for column in columns), strict=True):
        grid.add_row(*map(Text, row))
    return grid
