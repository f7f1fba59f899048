"""Parquet. Its columns have types, so a number is given in its shortest exact form."""

from collections.abc import Iterator
from typing import Any

import pyarrow
import pyarrow.parquet

from evalcore.errors import Refusal
from evalcore.inputs import limits
from evalcore.inputs.formats.parquet_size import check_unpacked_size
from evalcore.inputs.table import Table

_BATCH_ROWS = 1000
_PANDAS_INDEX = "__index_level_"


def read_parquet(data: bytes, source: str) -> Table:
    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
        limits.check_rows(file.metadata.num_rows, source)
        limits.check_columns(len(file.schema_arrow), source)
        check_unpacked_size(data, source)
        records = enumerate(_records(file), 1)
        return Table.placed(((f"row {number}", record) for number, record in records), source)
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise Refusal(f"{source} cannot be read as Parquet: {error} Save or download it again.") from None


def _records(file: Any) -> Iterator[dict[str, Any]]:
    for batch in _batches(file):
        columns = {
            name: _cells(column)
            for name, column in zip(batch.schema.names, batch.columns, strict=True)
            if not name.startswith(_PANDAS_INDEX)
        }
        for cells in zip(*columns.values(), strict=True):
            yield dict(zip(columns, cells, strict=True))


def _batches(file: Any) -> Iterator[Any]:
    # A group at a time, as pyarrow cannot join the nested dictionaries of two.
    for group in range(file.num_row_groups):
        yield from file.iter_batches(_BATCH_ROWS, row_groups=[group])


def _cells(column: Any) -> list[Any]:
    kind = str(column.type)
    if kind in ("float", "double"):  # pandas turns a column of years with one gap into 1969.0 and NaN
        return [None if cell == "nan" else cell for cell in column.cast("string").to_pylist()]
    if kind.startswith("timestamp"):
        return [str(cell).removesuffix(" 00:00:00") if cell else None for cell in column.to_pylist()]
    if kind.endswith("binary"):
        column = column.cast("string")
    return list(column.to_pylist())
