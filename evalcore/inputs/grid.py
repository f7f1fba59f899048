"""Cells in rows, as in a CSV file or a worksheet: which row is the header, and what is data."""

import logging
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import TypeAlias

from evalcore.errors import Refusal
from evalcore.inputs import limits
from evalcore.inputs.table import Table, plain

log = logging.getLogger("evalcore")

Line: TypeAlias = tuple[int, list[str]]
"""A row's number, as a spreadsheet shows it, and its cells."""

HEADER_WITHIN = 50  # rows


def find_header(lines: Sequence[Line], expected: Collection[str]) -> int | None:
    """The position of the first line with an expected name in it, unless that line is only a title."""
    wanted = set(map(plain, expected))
    found = [n for n, (_, cells) in enumerate(lines[:HEADER_WITHIN]) if _names(cells) & wanted]
    if not found:
        return None
    widest = max(_width(cells) for _, cells in lines[:HEADER_WITHIN])
    # A title such as "Questions" stands alone, and "Query,all" is narrower than the header below it.
    for n in found[1:2]:
        if _width(lines[found[0]][1]) < _width(lines[n][1]) == widest:
            return n
    return found[0]


def from_grid(lines: Sequence[Line], source: str, expected: Collection[str]) -> Table:
    lines = [line for line in lines if any(map(str.strip, line[1]))]
    if not lines:
        return Table(source, [], [])
    start = find_header(lines, expected)
    if start is None:
        widest = max(_width(cells) for _, cells in lines[:HEADER_WITHIN])
        start = next(n for n, (_, cells) in enumerate(lines) if _width(cells) > widest / 2)
    number, header = lines[start]
    if start:
        log.info("%s: the header is row %d, and what is above it was skipped.", source, number)
    if _width(header) > limits.MAX_COLUMNS:
        raise limits.too_many_columns(source)
    names = _column_names(header)
    table = Table.placed(_records(lines[start + 1 :], header, names, source), source)
    used = {name for row in table.rows for name in row.cells}
    named = [name for name, cell in zip(names, header, strict=True) if cell.strip() or name in used]
    return Table(source, named, table.rows)


def _records(
    lines: Sequence[Line], header: list[str], names: list[str], source: str
) -> Iterator[tuple[str, dict[str, str]]]:
    for number, cells in lines:
        if len(cells) > len(names) and any(map(str.strip, cells[len(names) :])):
            raise Refusal(
                f"{source}, row {number} has more cells than the header's {len(names)}. Put text that holds "
                "the separator in double quotes, or name the extra column."
            )
        if cells[0].lstrip("\ufeff") == header[0] and cells[1:] == header[1:]:
            log.info("%s: row %d repeats the header, and was skipped.", source, number)
        else:
            yield f"row {number}", dict(zip(names, cells, strict=False))


def _column_names(header: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for position, cell in enumerate(header, 1):
        name = " ".join(cell.split()) or f"column {position}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def _names(cells: list[str]) -> set[str]:
    return {plain(cell) for cell in cells if len(cell) < 200}


def _width(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
