"""Fitting a table into a terminal's width.

A figure or a label is never cut short. Headings and labels wrap, and then the lesser columns go.
"""

from rich import box
from rich.cells import cell_len
from rich.console import JustifyMethod
from rich.table import Table
from rich.text import Text

from evalcore.report.table import ReportTable
from evalcore.text import excerpt, printable

_MOST_CHARS = 120
_LONGEST_WORD = 30  # that is kept in one piece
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


class _Column:
    def __init__(self, heading: str, texts: list[str], numeric: bool) -> None:
        self.heading = printable(heading).replace("_", " ")  # so that a judge's long names can wrap
        self.texts = [printable(excerpt(" ".join(text.split()), _MOST_CHARS)) for text in texts]
        self.numeric = numeric
        self.width = max(1, _width_on_two_lines(self.heading), *map(cell_len, self.texts))
        if numeric:
            self.least_width = self.width
        else:
            words = " ".join([self.heading, *self.texts]).split()
            self.least_width = min(max(map(cell_len, words), default=1), _LONGEST_WORD)


def fits(table: ReportTable, width: int) -> bool:
    """Whether no column would have to go."""
    return _least_width(_columns(table)) <= width


def grid(table: ReportTable, width: int) -> Table:
    columns = _columns(table)
    for heading in _DROPPED_IN_TURN:
        if _least_width(columns) > width:
            columns = [column for column in columns if column.heading != heading]
    widths, gap = _widths_and_gap(columns, width)

    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, gap - 1, 0, 0))
    for column, column_width in zip(columns, widths, strict=True):
        side: JustifyMethod = "right" if column.numeric else "left"
        drawn.add_column(Text(column.heading), justify=side, width=column_width, overflow="fold")
    for row in zip(*(column.texts for column in columns), strict=True):
        drawn.add_row(*map(Text, row))
    return drawn


def _columns(table: ReportTable) -> list[_Column]:
    rows = table.rows()
    columns = []
    for position, (heading, numeric) in enumerate(zip(table.headings, table.numeric, strict=True)):
        columns.append(_Column(heading, [row[position] for row in rows], numeric))
    return columns


def _widths_and_gap(columns: list[_Column], width: int) -> tuple[list[int], int]:
    """The roomiest layout that fits: whole headings, wrapped ones, narrow gaps, and then wrapped labels."""
    with_whole_headings = [max(column.width, cell_len(column.heading)) for column in columns]
    if _total(with_whole_headings, gap=2) <= width:
        return with_whole_headings, 2
    widths = [column.width for column in columns]
    if _total(widths, gap=2) <= width:
        return widths, 2
    while _total(widths, gap=1) > width:
        spare = [now - column.least_width for now, column in zip(widths, columns, strict=True)]
        if max(spare) <= 0:
            break
        widths[spare.index(max(spare))] -= 1
    return widths, 1


def _least_width(columns: list[_Column]) -> int:
    return _total([column.least_width for column in columns], gap=1)


def _total(widths: list[int], gap: int) -> int:
    return sum(widths) + gap * (len(widths) - 1)


def _width_on_two_lines(heading: str) -> int:
    words = heading.split()
    widths = []
    for split in range(len(words) + 1):
        first_line = " ".join(words[:split])
        second_line = " ".join(words[split:])
        widths.append(max(cell_len(first_line), cell_len(second_line)))
    return min(widths)
