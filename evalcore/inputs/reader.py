"""The one reader: any ordinary file, as a table of text.

A cell is the text that was written, less the spaces around it. The libraries for workbooks and Parquet are
slow to load, so they are imported where they are used.
"""

import io
import logging
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal, localcontext
from itertools import chain, islice
from pathlib import Path
from typing import Any

from evalcore.errors import Refusal, suggest
from evalcore.inputs import files, grids
from evalcore.inputs.table import Table, check_size, plain_name, plain_names, quoted

log = logging.getLogger("evalcore")

_NOT_ROWS = re.compile(r"\A\s*<(!doctype|html|\?xml)|\x00[\x01-\x08]|[\x01-\x08]\x00", re.IGNORECASE)
_DELIMITED = (".csv", ".tsv", ".tab", ".xls", ".xlsx")  # some tools give delimited text a workbook's name

# A cell's format, in Excel's codes. The first two follow the reader's own locale, so their look is unknown.
_LOCAL_FORMATS = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}
_DECORATION = re.compile(r'\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|["\\]')  # of which a currency is shown
_PLAIN_NUMBER = re.compile(r"([^0#?]*)([#,0]*[#0])(?:\.(0*)(#*))?([^0#?,]*)")
_ESCAPE = re.compile("_x(00[01][0-9A-F])_")  # of a control character, which openpyxl leaves as it is
_DATE_PART = re.compile(r'"[^"]*"|\\.|(?P<minute>(?<=h:)mm|mm(?=:s))|am/pm|y+|m+|d+|h+|s+', re.IGNORECASE)


def read_table(
    path: Path,
    expected: Sequence[str],
    table: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
) -> Table:
    """The rows of a CSV, TSV, xlsx, JSON, JSON Lines, YAML, Parquet or plain text file, gzipped or not.

    `expected` holds the names that the main column may have. They tell a header from a title, and the first
    is given to values that have no name. `table` picks one of several sheets, or of a document's lists.
    Whether there is a `header` row, and the `encoding` of text, are guessed unless they are given.
    """
    data = files.read_bytes(path)
    source = path.name
    suffix = files.format_suffix(path)
    if data.startswith(b"PK\x03\x04"):
        return grids.from_grid(_worksheet(data, source, expected, table), source, expected, header)
    if data.startswith(b"PAR1\x15") or suffix == ".parquet":
        records = enumerate(_parquet_records(data, source), 1)
        return Table.placed(((f"row {number}", record) for number, record in records), source)

    text = files.unfenced(files.decode(data, path, encoding))
    if files.is_yaml(path):
        return _from_values(files.yaml_values(text, path), source, expected, table, header)
    if files.is_json(text, path):
        return _from_values(files.json_values(text, path), source, expected, table, header)
    if _NOT_ROWS.search(text, 0, 1000):
        raise Refusal(f"{path} is a web page, XML or binary data. Save the rows as CSV, xlsx or JSON Lines.")
    read = grids.read_delimited if suffix in _DELIMITED else grids.read_lines
    return read(text, source, expected, header)


def _choose(names: list[str], fitting: list[str], chosen: str | None, source: str, noun: str) -> str:
    """Which of a file's sheets or lists to read: the chosen one, or else the only one that fits."""
    if chosen is not None:
        alike = [name for name in names if plain_name(name) == plain_name(chosen)]
        fitting = [chosen] if chosen in names else alike
        if not fitting:
            raise Refusal(f"{source} has no {noun} '{chosen}'. {suggest(chosen, names)}")
    if len(fitting) > 1:
        raise Refusal(f"{source} has the {noun}s {quoted(fitting)}. Choose one with dataset.table=NAME.")
    if len(names) > 1:
        log.info("%s: reading the %s '%s'.", source, noun, fitting[0])
    return fitting[0]


def _from_values(
    values: list[tuple[int, Any]],
    source: str,
    expected: Sequence[str],
    table: str | None,
    header: bool | None,
) -> Table:
    """`values` are the top-level values of JSON or YAML, each with its line."""
    items = [(f"line {line}", value) for line, value in values]
    if len(values) == 1:
        _, document = values[0]
        if isinstance(document, dict):
            document = _rows_in(document, source, expected, table)
        rows = document if isinstance(document, list) else [document]
        items = [(f"item {number}", row) for number, row in enumerate(rows, 1)]
    if items and all(_is_list_of(item, str | None) for _, item in items):
        lines = grids.numbered([cell or "" for cell in item] for _, item in items)
        return grids.from_grid(list(lines), source, expected, header)
    return Table.placed(_records(items, source, expected[0]), source)


def _records(items: list[tuple[str, Any]], source: str, main: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for place, item in items:
        for record in item if _is_list_of(item, dict) else [item]:  # several lists may follow one another
            if isinstance(record, list | bool):
                raise Refusal(f"{source}, {place} is neither text nor a mapping of names to values.")
            if _is_squad_article(record):
                for number, paragraph in enumerate(record["paragraphs"], 1):
                    for question in paragraph["qas"]:
                        yield f"{place}, paragraph {number}", question | {"title": record.get("title")}
            elif record is not None:
                yield place, record if isinstance(record, dict) else {main: record}


def _is_squad_article(record: Any) -> bool:
    if not isinstance(record, dict) or not _is_list_of(record.get("paragraphs"), dict):
        return False
    question_lists = [paragraph.get("qas") for paragraph in record["paragraphs"]]
    return all(questions == [] or _is_list_of(questions, dict) for questions in question_lists)


def _rows_in(data: dict[str, Any], source: str, expected: Sequence[str], table: str | None) -> list[Any]:
    """The rows of a document that is a mapping. They may be wrapped, listed by id or stored by column."""
    wanted = plain_names(expected)
    has_main_column = bool(wanted & plain_names(data))
    if _is_list_of(data.get("columns"), str) and _is_list_of(data.get("data"), list):  # pandas' "split"
        return [data["columns"], *data["data"]]
    if has_main_column and (rows := _by_column(data)):
        return rows
    lists = dict(_lists(data, wanted, ""))
    fitting = [name for name, rows in lists.items() if any(_may_be_row(row, wanted) for row in rows[:20])]
    if has_main_column and not fitting and not table:  # a single record
        return [data]
    if not table and all(_is_record(row, wanted) for row in data.values()):
        return [row if "id" in plain_names(row) else {"id": name} | row for name, row in data.items()]
    if lists:
        return lists[_choose(list(lists), fitting or list(lists), table, source, "list")]
    if sum(name.endswith("?") for name in data) > len(data) / 2:  # it maps each question to its answer
        return [{expected[0]: question, "answer": answer} for question, answer in data.items()]
    return [data]


def _by_column(data: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows of a mapping from each column's name to its cells, or none if it is not one."""
    columns = {
        name: dict(enumerate(cells)) if isinstance(cells, list) else cells for name, cells in data.items()
    }
    first = next(iter(columns.values()))
    if not all(isinstance(cells, dict) and cells.keys() == first.keys() for cells in columns.values()):
        return []
    if any(isinstance(cell, dict) for cell in first.values()):
        return []
    if len(columns) == 1 and not all(str(index).isdigit() for index in first):
        return []
    return [{name: cells[index] for name, cells in columns.items()} for index in first]


def _lists(data: dict[str, Any], wanted: set[str], prefix: str) -> Iterator[tuple[str, list[Any]]]:
    """Every list that may be the rows, by its dotted path."""
    for name, value in data.items():
        if name == "messages" and _is_list_of(value, dict) and "role" in value[0]:
            continue  # one chat, whose messages are no rows
        if _is_list_of(value, dict | None) or (plain_name(name) in wanted and _is_list_of(value, str | dict)):
            yield f"{prefix}{name}", value
        elif isinstance(value, dict) and prefix.count(".") < 4:
            yield from _lists(value, wanted, f"{prefix}{name}.")


def _may_be_row(item: Any, wanted: set[str]) -> bool:
    return isinstance(item, str) or bool(wanted & plain_names(item or ()))


def _is_record(item: Any, wanted: set[str]) -> bool:
    """Whether it is a mapping with text in the main column."""
    cells = item.items() if isinstance(item, dict) else ()
    return any(plain_name(name) in wanted and isinstance(cell, str) for name, cell in cells)


def _is_list_of(value: Any, kind: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, kind) for item in value)


def _parquet_records(data: bytes, source: str) -> Iterator[dict[str, Any]]:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
        names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]  # pandas'
        if len(set(names)) < len(names):
            raise Refusal(f"{source} has two columns of one name. Rename one.")
        size = 0
        for group in range(file.num_row_groups):  # pyarrow cannot join the nested dictionaries of two
            for batch in file.iter_batches(256, row_groups=[group]):
                size += batch.nbytes
                check_size(source, size=size, rows=file.metadata.num_rows)
                for cells in zip(*(_parquet_cells(batch[name]) for name in names), strict=True):
                    yield dict(zip(names, cells, strict=True))
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise Refusal(f"{source} cannot be read as Parquet: {error} Save or download it again.") from None


def _parquet_cells(column: Any) -> list[Any]:
    kind = str(column.type)
    if kind in ("float", "double"):  # pandas turns a column of years with one gap into 1969.0 and NaN
        return [None if cell == "nan" else cell for cell in column.cast("string").to_pylist()]
    if kind.startswith("timestamp"):
        return [str(cell).removesuffix(" 00:00:00") if cell else None for cell in column.to_pylist()]
    return list((column.cast("string") if kind.endswith("binary") else column).to_pylist())


def _worksheet(data: bytes, source: str, expected: Sequence[str], chosen: str | None) -> list[grids.Line]:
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
    return _choose(list(heads) if chosen is None else book.sheetnames, fitting, chosen, source, "sheet")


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
