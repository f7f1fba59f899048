"""Cells in rows, as in a CSV file or a worksheet: finding the header, and naming the columns by it."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, tee, zip_longest
from typing import NamedTuple
from unicodedata import east_asian_width

from evalcore.errors import Refusal
from evalcore.inputs.table import (
    MAX_BYTES,
    MAX_COLUMNS,
    MAX_ROWS,
    PART_ROWS,
    Part,
    Table,
    check_size,
    plain_name,
    plain_names,
)

log = logging.getLogger("evalcore")

HEADER_WITHIN = 50  # rows
_TITLE_ROWS = 5  # in a single column, a name further down than this is somebody's query
_QUESTION = re.compile(r"(?is)(?:who|what|when|where|which|why|how)\b.* .*|.* .*\?|.+？")
_ID_OR_LIST = re.compile(r"[\w.:-]*\d[\w.:-]*|\[['\"].*\]|https?://\S+", re.DOTALL)

_LINE = re.compile(r".*\n|.+")  # `splitlines` would break at other characters too
_ONE_COLUMN = "\x1f"  # a separator that no text holds, so that commas are part of the text
_STARTS_WITH_ID = re.compile(r'"?[\w.-]*\d"?[,;|](?![ \d])')
_OPENS_WITH_QUOTATION = re.compile(r'"[^"\\]+" *[^"\s]')
_EXCEL_HINT = re.compile(r'"?sep=([^"\n])"?[,;\t]*\n', re.IGNORECASE)


class Line(NamedTuple):
    """A row that is not blank."""

    number: int  # as a spreadsheet shows it
    cells: list[str]

    @property
    def filled(self) -> int:
        """How many of its cells hold anything."""
        return len([cell for cell in self.cells if cell.strip()])

    def has(self, position: int) -> bool:
        return position < len(self.cells) and bool(self.cells[position].strip())


def numbered(rows: Iterable[list[str]]) -> Iterator[Line]:
    """The rows that are not blank, up to a little past the limit."""
    lines = (Line(number, cells) for number, cells in enumerate(rows, 1) if any(map(str.strip, cells)))
    return islice(lines, MAX_ROWS + HEADER_WITHIN + 1)


def from_grid(lines: Iterator[Line], source: str, expected: Sequence[str], has_header: bool | None) -> Table:
    """With `has_header=None`, it is guessed. Without one, a single column is the main one."""
    head = list(islice(lines, HEADER_WITHIN))
    if not head:
        return Table(source, [], {})
    start = _header_position(head, expected, has_header)
    if start is not None:
        if start:
            log.info("%s: the header is row %d. What is above it was skipped.", source, head[start].number)
        return _table(head[start].cells, chain(head[start + 1 :], lines), source)
    if all(line.filled == 1 and line.has(0) for line in head):
        return _table([expected[0]], chain(head, lines), source)
    return replace(_table([""] * len(head[0].cells), chain(head, lines), source), has_header=False)


def _table(header: list[str], body: Iterator[Line], source: str) -> Table:
    check_size(source, columns=Line(0, header).filled)
    names = _column_names(header)
    lines = (line for line in _unshifted(body, len(header), source) if not _repeats(header, line, source))
    table = Table.joined(_parts(lines, names), source)
    named = {name: [""] * len(table.places) for name, cell in zip(names, header, strict=True) if cell.strip()}
    columns = named | {name: cells for name, cells in table.by_column.items() if any(cells)}
    return replace(table, by_column={name: columns[name] for name in names if name in columns})


def _unshifted(body: Iterator[Line], width: int, source: str) -> Iterator[Line]:
    """Refuses a row that an unquoted separator has shifted to the right."""

    def refusal(line: Line) -> Refusal:
        return Refusal(
            f"{source}, row {line.number} has {len(line.cells)} cells, and the table has {width}. "
            "Put text that holds the separator in double quotes, or name the extra column."
        )

    lengths = set()
    first_filled: dict[int, Line] = {}  # by length, of the lines that fill the last column
    last_is_optional = False
    for line in body:
        length = len(line.cells)
        if length > width and any(map(str.strip, line.cells[width:])):
            raise refusal(line)
        lengths.add(length)
        if line.has(width - 1):
            first_filled.setdefault(length, line)
        else:
            last_is_optional = True
        yield line
    # An empty extra cell may be only a separator at the end of the line. It may also have been pushed
    # there, unless every row has one or the last column is never empty.
    for length, line in first_filled.items():
        if last_is_optional and length > max(width, min(lengths)):
            raise refusal(line)


def _repeats(header: list[str], line: Line, source: str) -> bool:
    """Where two files were joined, the header comes again, perhaps after a byte-order mark."""
    number, cells = line
    repeats = len(cells) > 1 and cells[1:] == header[1:] and plain_name(cells[0]) == plain_name(header[0])
    if repeats:
        log.info("%s, row %d repeats the header, and was skipped.", source, number)
    return repeats


def _parts(body: Iterator[Line], names: list[str]) -> Iterator[Part]:
    while part := list(islice(body, PART_ROWS)):
        numbers, rows = zip(*part, strict=True)
        columns = zip(names, zip_longest(*rows, fillvalue=""), strict=False)
        yield [f"row {number}" for number in numbers], {name: cells for name, cells in columns if any(cells)}


def _column_names(header: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for position, cell in enumerate(header, 1):
        name = " ".join(cell.replace("\ufeff", "").split()) or f"column {position}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def _header_position(head: list[Line], expected: Sequence[str], has_header: bool | None) -> int | None:
    if has_header is False:
        return None
    widths = [line.filled for line in head]
    below_any_title = next(position for position, width in enumerate(widths) if width > max(widths) / 2)
    named = find_header(head, expected)
    if has_header:
        return below_any_title if named is None else named
    if named is not None:
        # In a table with no header, an answer such as "Q" may look like a column's name.
        is_like_the_first = named > 0 and 1 < widths[named] == widths[0]
        return None if is_like_the_first and _starts_with_data(head) else named
    if max(widths) == 1:
        return None if head[0].cells[0].rstrip().endswith("?") else 0
    return None if below_any_title == 0 and _starts_with_data(head) else below_any_title


def find_header(head: list[Line], expected: Sequence[str]) -> int | None:
    """The position of the first line with an expected name in it, unless that line is only a title."""
    wanted = plain_names(expected)
    found = []
    for position, line in enumerate(head):
        names = plain_names(cell for cell in line.cells[:MAX_COLUMNS] if len(cell) < 200)
        if names & wanted and (line.filled > 1 or position <= _TITLE_ROWS):
            found.append(position)
    # A title such as "Questions" is narrower than the header below it.
    if len(found) > 1 and head[found[0]].filled < head[found[1]].filled == max(line.filled for line in head):
        return found[1]
    return found[0] if found else None


def _starts_with_data(head: list[Line]) -> bool:
    """Whether the first line holds a phrase, and a question, an id or a list where most of the others do."""
    first, *others = head
    if not any(map(is_phrase, first.cells)):
        return False
    for position, cell in enumerate(first.cells[:MAX_COLUMNS]):
        below = [line.cells[position] for line in others if line.has(position)]
        for is_like in (is_question, _is_id_or_list):
            if is_like(cell) and 2 * sum(map(is_like, below)) >= len(others):
                return True
    return False


def is_phrase(cell: str) -> bool:
    """Whether it has several words, which Chinese and Japanese write with no spaces."""
    wide_characters = [character for character in cell[:100] if east_asian_width(character) == "W"]
    return len(cell.split(maxsplit=1)) > 1 or len(wide_characters) > 4


def is_question(cell: str) -> bool:
    return bool(_QUESTION.fullmatch(cell.strip()[:1000]))


def _is_id_or_list(cell: str) -> bool:
    return bool(_ID_OR_LIST.fullmatch(cell.strip()[:1000]))


def read_delimited(text: str, source: str, expected: Sequence[str], has_header: bool | None) -> Table:
    if hint := _EXCEL_HINT.match(text):
        separator = hint[1]
        text = text[hint.end() :]
    else:
        separator = _separator(text, expected)
    return from_grid(numbered(_rows(text, separator, source)), source, expected, has_header)


def read_lines(text: str, source: str, expected: Sequence[str], has_header: bool | None) -> Table:
    """One value on each line, unless the text is a table, as a spreadsheet's "Text" export is."""
    if has_header or _is_table(text, expected):
        return read_delimited(text, source, expected, has_header)
    lines = enumerate(text.split("\n"), 1)
    return Table.placed(((f"line {number}", {expected[0]: line}) for number, line in lines if line), source)


def _is_table(text: str, expected: Sequence[str]) -> bool:
    separator = _separator(text, expected)
    head = _head(text, separator)
    start = find_header(head, expected)
    widths = [len(line.cells) for line in head[start:][:4]]
    if start is None:
        return separator == "\t" and min(widths, default=0) > 1
    return start == 0 if widths[0] == 1 else min(widths) > 1


def _separator(text: str, expected: Sequence[str]) -> str:
    """The one that gives the likeliest header with an expected name in it, or else the commonest."""
    fits = {}
    for separator in _ONE_COLUMN + ",\t;|":
        head = _head(text, separator)
        start = find_header(head, expected)
        if start is not None:
            width, *widths = [len(line.cells) for line in head[start:]]
            rows_agree = width > 1 and widths.count(width) > len(widths) / 2
            fits[separator] = (rows_agree, -head[start].number, width)
    if fits:
        return max(fits, key=lambda separator: fits[separator])
    lines = text[:100_000].strip().split("\n")[:HEADER_WITHIN]
    if lines[0].rstrip('" ').endswith("?") and "\t" not in lines[0] and not _STARTS_WITH_ID.match(lines[0]):
        return _ONE_COLUMN
    # On a tie the rarer in prose wins: a list of answers may put a comma on every line.
    return max("\t;,|", key=lambda separator: sum(separator in line for line in lines))


def _head(text: str, separator: str) -> list[Line]:
    head: list[Line] = []
    with suppress(Refusal):  # a wrong separator makes good quotes look broken
        head.extend(islice(numbered(_rows(text[: 2**21], separator, "")), HEADER_WITHIN))
    return head


def _rows(text: str, separator: str, source: str) -> Iterator[list[str]]:
    csv.field_size_limit(MAX_BYTES)
    lines, first_lines = tee(map(re.Match.group, _LINE.finditer(text)))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    for number, first_line in enumerate(first_lines, 1):
        start = reader.line_num
        try:
            yield next(reader)
        except csv.Error:
            yield _unquoted_row(first_line, separator, f"{source}, row {number}")
        for _ in range(start + 1, reader.line_num):  # the row's further lines
            next(first_lines)


def _unquoted_row(line: str, separator: str, where: str) -> list[str]:
    """A row that is no valid CSV only because it has a cell such as `"Jaws" cast`, as logs of queries do."""
    cells = line.removesuffix("\n").split(separator)
    for cell in map(str.strip, cells):
        if cell.startswith('"') and (cell.count('"') % 2 or not _OPENS_WITH_QUOTATION.match(cell)):
            raise Refusal(
                f"{where} opens a quotation mark and does not close it right before a separator. Put the "
                'whole cell in quotes, and write each quotation mark inside it twice ("").'
            )
    return cells
