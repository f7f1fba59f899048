"""Parquet. Its columns have types, so a number is given in its shortest exact form."""

from typing import Any

import pyarrow
import pyarrow.parquet

from evalcore.errors import Refusal
from evalcore.inputs import limits
from evalcore.inputs.formats.parquet_size import check_unpacked_size
from evalcore.inputs.table import Table

_PANDAS_INDEX = "__index_level_"


def read_parquet(data: bytes, source: str) -> Table:
    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
        limits.check_rows(file.metadata.num_rows, source)
        limits.check_columns(len(file.schema_arrow), source)
        check_unpacked_size(data, source)
        stored = file.read()
        columns = {
            name: _cells(column)
            for name, column in zip(stored.column_names, stored.columns, strict=True)
            if not name.startswith(_PANDAS_INDEX)
        }
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise Refusal(f"{source} cannot be read as Parquet: {error} Save or download it again.") from None
    records = (dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True))
    return Table.placed(((f"row {number}", record) for number, record in enumerate(records, 1)), source)


def _cells(column: Any) -> list[Any]:
    kind = str(column.type)
    if kind in ("float", "double"):  # pandas turns a column of years with one gap into 1969.0 and NaN
        return [None if cell == "nan" else cell for cell in column.cast("string").to_pylist()]
    if kind.startswith("timestamp"):
        return [str(cell).removesuffix(" 00:00:00") if cell else None for cell in column.to_pylist()]
    if kind.endswith("binary"):
        column = column.cast("string")
    return list(column.to_pylist())
