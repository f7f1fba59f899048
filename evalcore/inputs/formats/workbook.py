"""Excel workbooks: choosing a sheet, and reading it as a grid."""

import zipfile
import zlib
from collections.abc import Sequence
from itertools import islice
from xml.etree.ElementTree import ParseError

from evalcore.errors import Refusal
from evalcore.inputs import limits
from evalcore.inputs.formats.grid import from_grid
from evalcore.inputs.formats.headers import HEADER_WITHIN, find_header
from evalcore.inputs.formats.workbook_xml import Workbook
from evalcore.inputs.table import Table, choose

_DAMAGE = (zipfile.BadZipFile, zlib.error, ParseError, LookupError, ValueError, EOFError, RuntimeError)


def read_workbook(
    data: bytes, source: str, expected: Sequence[str], sheet: str | None, has_header: bool | None
) -> Table:
    try:
        book = Workbook(data, source)
        if sheet is None:
            sheet = choose(book.visible, _likely_sheets(book, expected), None, source, "sheet")
        else:
            sheet = choose(list(book.sheets), [], sheet, source, "sheet")
        lines = list(islice(book.lines(sheet, strict=True), limits.MAX_ROWS + HEADER_WITHIN + 1))
    except _DAMAGE:
        raise Refusal(f"{source} is damaged, or is not an xlsx workbook. Save it as xlsx or CSV.") from None
    # A worksheet has no separators that could shift a row, so a cell with no heading is a column too.
    width = max((len(line.cells) for line in lines), default=0)
    for line in lines[:HEADER_WITHIN]:
        line.cells.extend([""] * (width - len(line.cells)))
    return from_grid(lines, source, expected, has_header)


def _likely_sheets(book: Workbook, expected: Sequence[str]) -> list[str]:
    """Those with a row under an expected name, or else those that hold anything, or else the first."""
    with_header = []
    filled = []
    for name in book.visible:
        first_lines = list(islice(book.lines(name), HEADER_WITHIN))
        if first_lines:
            filled.append(name)
        if find_header(first_lines[:-1], expected) is not None:
            with_header.append(name)
    return with_header or filled or book.visible[:1]
