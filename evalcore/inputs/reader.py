"""The one reader: any ordinary file, as a table of text.

A cell is the text that was written, less the spaces around it. The libraries for workbooks and Parquet are
slow to load, so they are imported where they are used.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from evalcore.errors import Refusal
from evalcore.garbage import without_garbage_collection
from evalcore.inputs import files, grids
from evalcore.inputs.documents import from_values
from evalcore.inputs.table import (
    PART_ROWS,
    Part,
    Table,
    check_size,
    name_as_text,
)
from evalcore.inputs.workbook import worksheet

_NOT_ROWS = re.compile(r"\A\s*<(!doctype|html|\?xml)|\x00[\x01-\x08]|[\x01-\x08]\x00", re.IGNORECASE)
_DELIMITED = (".csv", ".tsv", ".tab", ".xls", ".xlsx")  # some tools give delimited text a workbook's name


@without_garbage_collection()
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
        return grids.from_grid(iter(worksheet(data, source, expected, table)), source, expected, header)
    if data.startswith(b"PAR1\x15") or suffix == ".parquet":
        return Table.joined(_parquet_parts(data, source), source)

    text = files.unfenced(files.decode(data, path, encoding))
    del data  # as large as the text
    if files.is_yaml(path):
        return from_values(files.yaml_values(text, path), source, expected, table, header)
    if files.is_json(text, path):
        return from_values(files.json_values(text, path), source, expected, table, header)
    if _NOT_ROWS.search(text, 0, 1000):
        raise Refusal(f"{path} is a web page, XML or binary data. Save the rows as CSV, xlsx or JSON Lines.")
    read = grids.read_delimited if suffix in _DELIMITED else grids.read_lines
    return read(text, source, expected, header)


def _parquet_parts(data: bytes, source: str) -> Iterator[Part]:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
        names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]  # pandas'
        if len(set(names)) < len(names):
            raise Refusal(f"{source} has two columns of one name. Rename one.")
        size = rows = 0
        for group in range(file.num_row_groups):  # pyarrow cannot join the nested dictionaries of two
            for batch in file.iter_batches(PART_ROWS, row_groups=[group]):
                size += batch.nbytes
                check_size(source, size=size, rows=file.metadata.num_rows)
                places = [f"row {rows + number}" for number in range(1, len(batch) + 1)]
                rows += len(batch)
                yield places, {name_as_text(name): _parquet_cells(batch[name]) for name in names}
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise Refusal(f"{source} cannot be read as Parquet: {error} Save or download it again.") from None


def _parquet_cells(column: Any) -> list[Any]:
    kind = str(column.type)
    if kind in ("float", "double"):  # pandas turns a column of years with one gap into 1969.0 and NaN
        return [None if cell == "nan" else cell for cell in column.cast("string").to_pylist()]
    if kind.startswith("timestamp"):
        return [str(cell).removesuffix(" 00:00:00") if cell else None for cell in column.to_pylist()]
    return list((column.cast("string") if kind.endswith("binary") else column).to_pylist())
