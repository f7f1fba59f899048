"""A sheet of an xlsx workbook, with each cell as the spreadsheet shows it."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal, localcontext
from itertools import chain, islice
from typing import Any

from evalcore.errors import Refusal
from evalcore.inputs import grids
from evalcore.inputs.table import (
    check_size,
    choose,
)

# A cell's format, in Excel's codes. The first two follow the reader's own locale, so their look is unknown.
_LOCAL_FORMATS = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}
_DECORATION = re.compile(r'\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|["\\]')  # of which a currency is shown
_PLAIN_NUMBER = re.compile(r"([^0#?]*)([#,0]*[#0])(?:\.(0*)(#*))?([^0#?,]*)")
_ESCAPE = re.compile("_x(00[01][0-9A-F])_")  # of a control character, which openpyxl leaves as it is
_DATE_PART = re.compile(r'"[^"]*"|\\.|(?P<minute>(?<=h:)mm|mm(?=:s))|am/pm|y+|m+|d+|h+|s+', re.IGNORECASE)


def worksheet(data: bytes, source: str, expected: Sequence[str], chosen: str | None) -> list[grids.Line]:
    from openpyxl import load_workbook

    try:
        check_size(source, size=sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()))
        with warnings.catch_warnings(action="ignore"):  # about features that openpyxl does not keep
            book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            name = _sheet_name(book, source, expected, chosen)
            gaps: set[str] = set()
            lines = list(grids.numbered(_texts(row, source, gaps) for row in _cells(book[name])))
            if gaps:
                _check_calculated(load_workbook(io.BytesIO(data), read_only=True)[name], gaps, source)
    except Refusal:
        raise
    except Exception:  # openpyxl passes on whatever a damaged file makes its parsers raise
        raise Refusal(f"{source} is damaged, or is not an xlsx workbook. Save it as xlsx or CSV.") from None
    # A worksheet has no separators that could shift a row, so a cell with no heading is a column too.
    width = max((len(line.cells) for line in lines), default=0)
    for line in lines[: grids.HEADER_WITHIN]:
        line.cells.extend([""] * (width - len(line.cells)))
    return lines


def _sheet_name(book: Any, source: str, expected: Sequence[str], chosen: str | None) -> str:
    """Unless one is chosen, the visible sheet with rows under an expected name, or else with anything."""
    heads = {}
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            rows = ([_shown(cell) for cell in row] for row in _cells(sheet))
            heads[sheet.title] = list(islice(grids.numbered(rows), grids.HEADER_WITHIN))
    tables = [name for name, head in heads.items() if grids.find_header(head[:-1], expected) is not None]
    fitting = tables or [name for name, head in heads.items() if head] or list(heads)[:1]
    return choose(list(heads) if chosen is None else book.sheetnames, fitting, chosen, source, "sheet")


def _cells(sheet: Any) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # some programs state them wrongly
    yield from sheet.iter_rows()


def _texts(row: Sequence[Any], source: str, gaps: set[str]) -> list[str]:
    """It adds to `gaps` the cells that are stored, but with no value."""
    for cell in row:
        if cell.value is None and cell.data_type != "str" and hasattr(cell, "coordinate"):
            gaps.add(cell.coordinate)
    texts = [_shown(cell) for cell in row]
    while texts and not texts[-1]:
        texts.pop()
    check_size(source, columns=len(texts))
    return texts


def _check_calculated(formulas: Any, gaps: set[str], source: str) -> None:
    for cell in chain.from_iterable(_cells(formulas)):
        if cell.data_type == "f" and cell.coordinate in gaps:
            raise Refusal(
                f"{source}, cell {cell.coordinate} holds a formula that was never calculated. Open the file "
                "in a spreadsheet and save it, or store the cell as text."
            )


def _shown(cell: Any) -> str:
    """A cell as it was typed. A spreadsheet stores 15% as 0.15, and a date as a number, with a format."""
    match value := cell.value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() | float():
            return _shown_number(value, cell.number_format)
        case datetime() | time():
            moment = datetime.combine(date.min, value) if isinstance(value, time) else value
            return _shown_date(moment, _LOCAL_FORMATS.get(cell.number_format, cell.number_format))
        case timedelta():
            minutes, seconds = divmod(round(value.total_seconds()), 60)
            return f"{minutes // 60}:{minutes % 60:02}" + (
                f":{seconds:02}" if "s" in cell.number_format else ""
            )
    return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), str(value)).replace("\r\n", "\n")


def _shown_number(value: float, code: str) -> str:
    """Under a format that is more than digits with a unit or a currency, it is the number itself."""
    number = Decimal(value if isinstance(value, int) else f"{value:.15g}")  # a spreadsheet keeps 15 digits
    sections = _DECORATION.sub(r"\1", code).split(";")
    has_own_sign = number < 0 and len(sections) > 1
    plain = _PLAIN_NUMBER.fullmatch(sections[1] if has_own_sign else sections[0])
    if not plain:
        return f"{number:f}"
    before, whole, fixed, optional, after = plain.groups("")
    sign = "-" if number < 0 and not has_own_sign else ""
    size = abs(number) * (100 if "%" in before + after else 1)
    with localcontext(rounding=ROUND_HALF_UP):
        digits = f"{size:{',' if ',' in whole else ''}.{len(fixed + optional)}f}"
    units, _, decimals = digits.partition(".")
    digits = f"{units.zfill(whole.count('0'))}.{decimals.rstrip('0').ljust(len(fixed), '0')}".rstrip(".")
    return sign + f"{before}{digits}{after}".strip()


def _shown_date(moment: datetime, code: str) -> str:
    hour = (moment.hour % 12 or 12) if "am/pm" in code.lower() else moment.hour
    numbers = {"m": moment.month, "d": moment.day, "h": hour, "s": moment.second}
    names = {"yy": "%y", "yyyy": "%Y", "mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A", "am/pm": "%p"}

    def shown(part: re.Match[str]) -> str:
        letters = part[0].lower()
        if part["minute"]:
            return f"{moment:%M}"
        if letters in names:
            return moment.strftime(names[letters])
        if letters[0] in numbers:
            return str(numbers[letters[0]]).zfill(len(letters))
        return part[0].strip('"\\')

    return _DATE_PART.sub(shown, re.sub(r"\[[^\]]*\]|;.*", "", code))
