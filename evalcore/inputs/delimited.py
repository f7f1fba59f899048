"""CSV and its relatives, whatever separates the cells."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice

from evalcore.errors import Refusal
from evalcore.inputs import limits
from evalcore.inputs.grid import HEADER_WITHIN, Line, find_header, from_grid
from evalcore.inputs.table import Table

_SEPARATORS = ",\t;|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)


def read_delimited(text: str, source: str, expected: Collection[str]) -> Table:
    if hint := _EXCEL_HINT.match(text):
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = find_separator(text, expected) or max(_SEPARATORS, key=text[:2000].count)
    return from_grid(list(_lines(text, separator, source)), source, expected)


def find_separator(text: str, expected: Collection[str]) -> str | None:
    """The separator that gives the widest header with an expected name in it."""
    widths = {}
    for separator in _SEPARATORS:
        lines: list[Line] = []
        with suppress(Refusal):
            lines.extend(islice(_lines(text[:100_000], separator, ""), HEADER_WITHIN))
        if (start := find_header(lines, expected)) is not None:
            widths[separator] = len(lines[start][1])
    return max(widths, key=widths.__getitem__, default=None)


def _lines(text: str, separator: str, source: str) -> Iterator[Line]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_CELL_CHARS))
    number = 0
    try:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
        for number, cells in enumerate(reader, 1):
            if cells:
                yield number, cells
    except csv.Error as error:
        raise Refusal(f"{source}, row {number + 1} cannot be read: {error}.") from None
