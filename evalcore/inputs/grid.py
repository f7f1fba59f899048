"""Cells in rows, as in a CSV file or a worksheet: which row is the header, and what is data."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeAlias

from evalcore.errors import Refusal
from evalcore.inputs import limits
from evalcore.inputs.table import Table, plain

log = logging.getLogger("evalcore")

Line: TypeAlias = tuple[int, list[str]]
"""A row that is not blank: its number, as a spreadsheet shows it, and its cells."""

HEADER_WITHIN = 50  # rows
_TITLE_ROWS = 5  # in a single column, a name further down than this is somebody's query


def find_header(lines: Sequence[Line], expected: Sequence[str]) -> int | None:
    """The position of the first line with an expected name in it, unless that line is only a title."""
    wanted = set(map(plain, expected))
    widths = [_width(cells) for _, cells in lines[:HEADER_WITHIN]]
    found = [
        n
        for n, width in enumerate(widths)
        if (width > 1 or n <= _TITLE_ROWS)
        and any(len(cell) < 200 and plain(cell) in wanted for cell in lines[n][1][: limits.MAX_COLUMNS])
    ]
    # A title such as "Questions" is narrower than the header below it.
    if len(found) > 1 and widths[found[0]] < widths[found[1]] == max(widths):
        return found[1]
    return found[0] if found else None


def from_grid(rows: Iterable[Line], source: str, expected: Sequence[str]) -> Table:
    lines = list(islice(rows, limits.MAX_ROWS + HEADER_WITHIN + 1))
    if not lines:
        return Table(source, [], [])
    start = find_header(lines, expected)
    if start is None:
        widths = [_width(cells) for _, cells in lines[:HEADER_WITHIN]]
        start = next(n for n, width in enumerate(widths) if width > max(widths) / 2)
        if max(widths) == 1 and lines[0][1][0].rstrip().endswith("?"):  # bare questions, with no header
            lines.insert(0, (0, [expected[0]]))
    (number, header), body = lines[start], lines[start + 1 :]
    limits.check_rows(len(body), source)
    limits.check_columns(_width(header), source)
    if start:
        log.info("%s: the header is row %d. What is above it was skipped.", source, number)
    _check_widths(body, len(header), source)
    names = _column_names(header)
    table = Table.placed(_records(body, header, names, source), source)
    used = {name for row in table.rows for name in row.cells}
    named = [name for name, cell in zip(names, header, strict=True) if cell.strip() or name in used]
    return Table(source, named, table.rows)


def _check_widths(body: Sequence[Line], width: int, source: str) -> None:
    """Refuse a row that an unquoted separator has shifted to the right."""
    if not (long := [line for line in body if len(line[1]) > width]):
        return
    # An empty extra cell may be only a separator at the end of the line. It may also have been pushed
    # there, unless every row has one or the last column is never empty.
    usual = min(len(cells) for _, cells in body)
    last_is_optional = any(not "".join(cells[width - 1 : width]).strip() for _, cells in body)
    for number, cells in long:
        if _width(cells[width:]) or (last_is_optional and len(cells) > usual and cells[width - 1].strip()):
            raise Refusal(
                f"{source}, row {number} has {len(cells)} cells, and the header has {width}. Put text that "
                "holds the separator in double quotes, or name the extra column."
            )


def _records(
    body: Sequence[Line], header: list[str], names: list[str], source: str
) -> Iterator[tuple[str, dict[str, str]]]:
    for number, cells in body:
        if len(cells) > 1 and cells[1:] == header[1:] and plain(cells[0]) == plain(header[0]):
            log.info("%s, row %d repeats the header, and was skipped.", source, number)
        else:
            yield f"row {number}", {name: cell for name, cell in zip(names, cells, strict=False) if cell}


def _column_names(header: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for position, cell in enumerate(header, 1):
        name = " ".join(cell.replace("\ufeff", "").split()) or f"column {position}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def _width(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
