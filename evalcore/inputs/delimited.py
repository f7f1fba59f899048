"""CSV and its relatives, whatever separates the cells, and plain lines of text.

The standard library's parser is not used. When lenient, it drops the quotes of `"Jaws" was made when?` and
lets an unclosed one swallow rows. When strict, it refuses that question, and a space after a closing quote.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count, islice

from evalcore.errors import Refusal
from evalcore.inputs import limits
from evalcore.inputs.grid import HEADER_WITHIN, Line, find_header, from_grid
from evalcore.inputs.table import Table

_SEPARATORS = ",\t;|"
_ONE_COLUMN = "\n"  # as a separator: commas are then part of the text
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)


def read_delimited(text: str, source: str, expected: Sequence[str]) -> Table:
    if text.count("\n") > limits.MAX_ROWS and text.count('"') < 2:  # then every line is a row
        limits.check_rows(len(re.findall(r"^[,;\t| ]*+.", text, re.MULTILINE)) - HEADER_WITHIN, source)
    if hint := _EXCEL_HINT.match(text):
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = _separator(text, expected)
    return from_grid(_lines(text, separator, source), source, expected)


def read_lines(text: str, source: str, expected: Sequence[str]) -> Table:
    """One value on each line, unless the text is a table, as a spreadsheet's "Text" export is."""
    if _is_table(text, expected):
        return read_delimited(text, source, expected)
    lines = text.split("\n")
    limits.check_rows(len(lines) - lines.count(""), source)
    return Table.placed(((f"line {n}", {expected[0]: line}) for n, line in enumerate(lines, 1)), source)


def _is_table(text: str, expected: Sequence[str]) -> bool:
    separator = _separator(text, expected)
    lines = _first_lines(text, separator)
    start = find_header(lines, expected)
    widths = [len(cells) for _, cells in lines[start:][:4]]
    if start is None:
        return separator == "\t" and min(widths, default=0) > 1
    return start == 0 if widths[0] == 1 else min(widths) > 1


def _separator(text: str, expected: Sequence[str]) -> str:
    """The one that gives the likeliest header with an expected name in it, or else the commonest."""
    merits = {}
    for separator in _ONE_COLUMN + _SEPARATORS:
        lines = _first_lines(text, separator)
        if (start := find_header(lines, expected)) is not None:
            (number, header), *body = lines[start:]
            rows_agree = sum(len(cells) == len(header) > 1 for _, cells in body) * 2 > len(body)
            merits[separator] = rows_agree, -number, len(header)
    if merits:
        return max(merits, key=merits.__getitem__)
    head = text[:100_000].strip().split("\n")[:HEADER_WITHIN]
    if head[0].rstrip('" ').endswith("?") and "\t" not in head[0]:
        return _ONE_COLUMN
    return max(_SEPARATORS, key=lambda separator: sum(separator in line for line in head))


def _first_lines(text: str, separator: str) -> list[Line]:
    lines: list[Line] = []
    with suppress(Refusal):  # a wrong separator makes good quotes look broken
        for line in islice(_lines(text, separator, ""), HEADER_WITHIN):
            lines.append(line)
    return lines


def _lines(text: str, separator: str, source: str) -> Iterator[Line]:
    """The rows that are not blank."""
    ends = re.escape(separator) + r"\n"
    doubled, escaped, bare = r' *"((?:[^"]++|"")*+)" *', r' *"((?:[^"\\\n]++|\\.)*+)" *', f"([^{ends}]*+)"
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
            cells, position = line.split(separator), position + len(line) + 1
        if any(map(str.strip, cells)):
            yield number, cells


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
