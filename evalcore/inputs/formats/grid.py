"""Cells in rows, as in a CSV file or a worksheet, as a table with named columns."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from evalcore.errors import Refusal
from evalcore.inputs import limits
from evalcore.inputs.formats.headers import (
    HEADER_WITHIN,
    Line,
    find_header,
    first_wide_line,
    starts_with_data,
)
from evalcore.inputs.table import Table, plain_name

log = logging.getLogger("evalcore")


def from_grid(rows: Iterable[Line], source: str, expected: Sequence[str], has_header: bool | None) -> Table:
    """With `has_header=None`, it is guessed."""
    lines = list(islice(rows, limits.MAX_ROWS + HEADER_WITHIN + 1))
    if not lines:
        return Table(source, [], [])
    start = _header_position(lines, expected, has_header)
    if start is None:
        return _without_header(lines, source, expected)
    if start:
        log.info("%s: the header is row %d. What is above it was skipped.", source, lines[start].number)
    header = lines[start].cells
    body = lines[start + 1 :]
    limits.check_columns(lines[start].filled, source)
    _check_widths(body, len(header), source)
    return _table(header, body, source)


def _header_position(lines: Sequence[Line], expected: Sequence[str], has_header: bool | None) -> int | None:
    if has_header is False:
        return None
    named = find_header(lines, expected)
    first_wide = first_wide_line(lines)
    if has_header:
        return first_wide if named is None else named
    if named is not None:
        # In a table with no header, an answer such as "Q" may look like a column's name.
        is_like_the_first = named > 0 and 1 < lines[named].filled == lines[0].filled
        return None if is_like_the_first and starts_with_data(lines) else named
    if all(line.filled == 1 for line in lines[:HEADER_WITHIN]):
        return None if lines[0].cells[0].rstrip().endswith("?") else 0
    return None if first_wide == 0 and starts_with_data(lines) else first_wide


def _without_header(lines: Sequence[Line], source: str, expected: Sequence[str]) -> Table:
    """A single column is the main one. Several are numbered."""
    if all(line.filled == 1 and line.cells[0].strip() for line in lines[:HEADER_WITHIN]):
        _check_widths(lines, 1, source)
        return _table([expected[0]], lines, source)
    width = len(lines[0].cells)
    limits.check_columns(width, source)
    _check_widths(lines, width, source, widths_from="the first row")
    table = _table([""] * width, lines, source)
    return Table(source, table.columns, table.rows, has_header=False)


def _table(header: list[str], body: Sequence[Line], source: str) -> Table:
    limits.check_rows(len(body), source)
    names = _column_names(header)
    rows = Table.placed(_records(body, header, names, source), source).rows
    used = {name for row in rows for name in row.cells}
    columns = [name for name, heading in zip(names, header, strict=True) if heading.strip() or name in used]
    return Table(source, columns, rows)


def _check_widths(body: Sequence[Line], width: int, source: str, widths_from: str = "the header") -> None:
    """Refuse a row that an unquoted separator has shifted to the right."""
    long_lines = [line for line in body if len(line.cells) > width]
    if not long_lines:
        return
    # An empty extra cell may be only a separator at the end of the line. It may also have been pushed
    # there, unless every row has one or the last column is never empty.
    usual_length = min(len(line.cells) for line in body)
    last_is_optional = not all(_is_filled(line, width - 1) for line in body)
    for line in long_lines:
        overflows = any(cell.strip() for cell in line.cells[width:])
        may_be_shifted = last_is_optional and len(line.cells) > usual_length and _is_filled(line, width - 1)
        if overflows or may_be_shifted:
            raise Refusal(
                f"{source}, row {line.number} has {len(line.cells)} cells, and {widths_from} has {width}. "
                "Put text that holds the separator in double quotes, or name the extra column."
            )


def _is_filled(line: Line, position: int) -> bool:
    return position < len(line.cells) and bool(line.cells[position].strip())


def _records(
    body: Sequence[Line], header: list[str], names: list[str], source: str
) -> Iterator[tuple[str, dict[str, str]]]:
    for number, cells in body:
        if _repeats_header(cells, header):
            log.info("%s, row %d repeats the header, and was skipped.", source, number)
        else:
            yield f"row {number}", {name: cell for name, cell in zip(names, cells, strict=False) if cell}


def _repeats_header(cells: list[str], header: list[str]) -> bool:
    """As where two files were joined. The first cell may then start with a byte-order mark."""
    return len(cells) > 1 and cells[1:] == header[1:] and plain_name(cells[0]) == plain_name(header[0])


def _column_names(header: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for position, cell in enumerate(header, 1):
        name = " ".join(cell.replace("\ufeff", "").split()) or f"column {position}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names
