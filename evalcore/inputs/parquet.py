"""Parquet. Its columns have types, so a number is given in its shortest exact form."""

from typing import Any

from evalcore.errors import Refusal
from evalcore.inputs import limits
from evalcore.inputs.table import Table


def read_parquet(data: bytes, source: str) -> Table:
    import pyarrow
    import pyarrow.parquet

    names: list[str] = []
    columns: list[list[Any]] = []
    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
        limits.check_rows(file.metadata.num_rows, source)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        if sum(group.total_byte_size for group in groups) > limits.MAX_BYTES:
            raise limits.too_large(f"{source}, unpacked,")
        stored = file.read()
        for name, column in zip(stored.column_names, stored.columns, strict=True):
            if not name.startswith("__index_level_"):  # added by pandas
                names.append(name)
                columns.append(_cells(column))
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise Refusal(f"{source} cannot be read as Parquet: {error} Save or download it again.") from None
    rows = enumerate(zip(*columns, strict=True), 1)
    return Table.placed(((f"row {n}", dict(zip(names, row, strict=True))) for n, row in rows), source)


def _cells(column: Any) -> list[Any]:
    kind = str(column.type)
    if kind in ("float", "double"):  # pandas turns a column of years with one gap into 1969.0 and NaN
        return [None if cell == "nan" else cell for cell in column.cast("string").to_pylist()]
    if kind.startswith("timestamp"):
        return [cell and str(cell).removesuffix(" 00:00:00") for cell in column.to_pylist()]
    if kind.endswith("binary"):
        column = column.cast("string")
    return list(column.to_pylist())
