"""CSV and its relatives, whatever separates the cells, and plain lines of text.

The standard library's parser is not used. When lenient, it drops the quotes of `"Jaws" was made when?` and
lets an unclosed one swallow rows. When strict, it refuses that question, and a space after a closing quote.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count, islice
from typing import NamedTuple

from evalcore.errors import Refusal
from evalcore.inputs import limits
from evalcore.inputs.formats.grid import from_grid
from evalcore.inputs.formats.headers import HEADER_WITHIN, Line, find_header
from evalcore.inputs.table import Table

_SEPARATORS = ",\t;|"
_ONE_COLUMN = "\n"  # as a separator: commas are then part of the text
_FILLED_LINE = re.compile(r"^[,;\t| ]*+.", re.MULTILINE)
_STARTS_WITH_ID = re.compile(r'"?[\w.-]*\d"?[,;|](?![ \d])')
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)


def read_delimited(text: str, source: str, expected: Sequence[str], has_header: bool | None) -> Table:
    if text.count("\n") > limits.MAX_ROWS and text.count('"') < 2:  # then every line is a row
        filled_lines = len(_FILLED_LINE.findall(text))
        limits.check_rows(filled_lines - HEADER_WITHIN, source)
    if hint := _EXCEL_HINT.match(text):
        separator = hint[1]
        text = text[hint.end() :]
    else:
        separator = _separator(text, expected)
    return from_grid(_lines(text, separator, source), source, expected, has_header)


def read_lines(text: str, source: str, expected: Sequence[str], has_header: bool | None) -> Table:
    """One value on each line, unless the text is a table, as a spreadsheet's "Text" export is."""
    if has_header or _is_table(text, expected):
        return read_delimited(text, source, expected, has_header)
    lines = text.split("\n")
    limits.check_rows(len(lines) - lines.count(""), source)
    records = ((f"line {number}", {expected[0]: line}) for number, line in enumerate(lines, 1))
    return Table.placed(records, source)


def _is_table(text: str, expected: Sequence[str]) -> bool:
    separator = _separator(text, expected)
    lines = _first_lines(text, separator)
    start = find_header(lines, expected)
    widths = [len(line.cells) for line in lines[start:][:4]]
    if start is None:
        return separator == "\t" and min(widths, default=0) > 1
    if widths[0] == 1:
        return start == 0
    return min(widths) > 1


class _Fit(NamedTuple):
    """How well a separator suits a text. The greater is the better, and the first field counts most."""

    rows_agree: bool  # most rows are as wide as the header
    earliness: int
    columns: int


def _separator(text: str, expected: Sequence[str]) -> str:
    """The one that gives the likeliest header with an expected name in it, or else the commonest."""
    fits = {}
    for separator in _ONE_COLUMN + _SEPARATORS:
        lines = _first_lines(text, separator)
        start = find_header(lines, expected)
        if start is not None:
            fits[separator] = _fit(lines[start], lines[start + 1 :])
    if fits:
        return max(fits, key=lambda separator: fits[separator])
    return _commonest_separator(text)


def _fit(header: Line, body: list[Line]) -> _Fit:
    columns = len(header.cells)
    agreeing = [line for line in body if len(line.cells) == columns]
    rows_agree = columns > 1 and len(agreeing) > len(body) / 2
    return _Fit(rows_agree, earliness=-header.number, columns=columns)


def _commonest_separator(text: str) -> str:
    head = text[:100_000].strip().split("\n")[:HEADER_WITHIN]
    starts_with_question = head[0].rstrip('" ').endswith("?")
    if starts_with_question and "\t" not in head[0] and not _STARTS_WITH_ID.match(head[0]):
        return _ONE_COLUMN

    def lines_with(separator: str) -> int:
        return len([line for line in head if separator in line])

    # On a tie the rarer in prose wins: a list of answers may put a comma on every line.
    return max("\t;,|", key=lines_with)


def _first_lines(text: str, separator: str) -> list[Line]:
    lines: list[Line] = []
    with suppress(Refusal):  # a wrong separator makes good quotes look broken
        for line in islice(_lines(text, separator, ""), HEADER_WITHIN):
            lines.append(line)
    return lines


def _lines(text: str, separator: str, source: str) -> Iterator[Line]:
    """The rows that are not blank."""
    ends = re.escape(separator) + r"\n"
    doubled = r' *"((?:[^"]++|"")*+)" *'
    escaped = r' *"((?:[^"\\\n]++|\\.)*+)" *'
    bare = f"([^{ends}]*+)"
    cell = re.compile(rf"(?:{doubled}|{escaped}|{bare})([{ends}]|\Z)")
    position = 0
    for number in count(1):
        if position >= len(text):
            return
        end = text.find("\n", position)
        line = text[position:end] if end >= 0 else text[position:]
        if '"' in line:
            cells, position = _quoted_row(text, position, cell, f"{source}, row {number}")
        else:
            cells = line.split(separator)
            position += len(line) + 1
        if any(map(str.strip, cells)):
            yield Line(number, cells)


def _quoted_row(text: str, position: int, cell: re.Pattern[str], where: str) -> tuple[list[str], int]:
    cells = []
    while match := cell.match(text, position):
        quoted, escaped, bare, end = match.groups()
        if quoted is not None:
            cells.append(quoted.replace('""', '"'))
        elif escaped is not None:
            cells.append(re.sub(r'\\(["\\])', r"\1", escaped))
        elif bare.lstrip().startswith('"') and bare.count('"') % 2:
            raise Refusal(
                f"{where} opens a quotation mark and does not close it: {bare[:40]!r}. "
                'Close it, and write each quotation mark inside quotes twice ("").'
            )
        else:
            cells.append(bare)
        position = match.end()
        if end in ("\n", ""):
            break
    return cells, position
