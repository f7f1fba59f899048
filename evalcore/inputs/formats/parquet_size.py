"""How large a Parquet file is once unpacked, found without unpacking it.

The sizes in its footer are of the encoded data, where a text that a million rows share is stored once.
"""

from collections.abc import Iterator
from typing import Any

import pyarrow
import pyarrow.compute
import pyarrow.parquet

from evalcore.errors import Refusal
from evalcore.inputs import limits

_DICTIONARY = {"RLE_DICTIONARY", "PLAIN_DICTIONARY"}
_SHARED_PREFIXES = "DELTA_BYTE_ARRAY"
_NO_DICTIONARY = {_SHARED_PREFIXES, "DELTA_LENGTH_BYTE_ARRAY"}  # these cannot be read as a dictionary


def check_unpacked_size(data: bytes, source: str) -> None:
    footer = pyarrow.parquet.read_metadata(pyarrow.BufferReader(data))
    paths = {footer.schema.column(column).path for column in range(footer.num_columns)}
    if len(paths) < footer.num_columns:
        raise Refusal(f"{source} has two columns of one name. Rename one.")
    chunks = []
    for group in range(footer.num_row_groups):
        chunks += [_Chunk(data, footer, group, column) for column in range(footer.num_columns)]
    limits.check_values(sum(chunk.values for chunk in chunks), len(data), source)
    limits.check_unpacked(sum(chunk.encoded_bytes for chunk in chunks), len(data), source)
    if sum(chunk.most_bytes() for chunk in chunks) <= limits.unpacked_limit(len(data)):
        return
    size = 0
    for chunk in chunks:
        for part in chunk.sizes(source):
            size += part
            limits.check_unpacked(size, len(data), source)


class _Chunk:
    """One column of one group of rows."""

    def __init__(self, data: bytes, footer: Any, group: int, column: int) -> None:
        self._data = data
        self._footer = footer
        self._group = group
        self._schema = footer.schema.column(column)
        self._rows: int = footer.row_group(group).num_rows
        stored = footer.row_group(group).column(column)
        self._encodings = set(stored.encodings)
        self.values: int = stored.num_values
        self.encoded_bytes: int = stored.total_uncompressed_size

    @property
    def _shares_text(self) -> bool:
        is_text = self._schema.physical_type == "BYTE_ARRAY"
        return is_text and not self._encodings.isdisjoint({*_DICTIONARY, _SHARED_PREFIXES})

    def most_bytes(self) -> int:
        """A bound from the footer alone. No value is longer than all the encoded data."""
        if self._shares_text:
            return self.values * self.encoded_bytes
        if self._schema.physical_type == "FIXED_LEN_BYTE_ARRAY":
            return self.values * int(self._schema.length)
        return self.encoded_bytes

    def sizes(self, source: str) -> Iterator[int]:
        """The size of each part in turn, so that the caller can stop before the next is read."""
        if not self._shares_text:
            yield self.most_bytes()
            return
        path = self._schema.path
        file = pyarrow.parquet.ParquetFile(
            pyarrow.BufferReader(self._data),
            metadata=self._footer,
            read_dictionary=[path] if self._encodings.isdisjoint(_NO_DICTIONARY) else None,
        )
        # In a dictionary a shared text stays single, so every row can be read at once.
        column_type = file.read_row_groups([], columns=[path]).column(0).type
        rows = self._rows if _is_dictionary(column_type) else self._rows_that_fit(source)
        for batch in file.iter_batches(max(rows, 1), row_groups=[self._group], columns=[path]):
            yield sum(map(_text_bytes, batch.columns))

    def _rows_that_fit(self, source: str) -> int:
        """How many rows are sure to be within the limit, even if they hold all the long lists."""
        values_that_fit = limits.MAX_BYTES // max(self.encoded_bytes, 1)
        further_list_items = self.values - self._rows
        if values_that_fit <= further_list_items:
            raise Refusal(
                f"{source}: the way that the lists in '{self._schema.path}' are encoded hides their unpacked "
                "size. Save the file again with pyarrow's defaults, or as JSON Lines."
            )
        return values_that_fit - further_list_items


def _is_dictionary(column_type: Any) -> bool:
    while pyarrow.types.is_nested(column_type):
        column_type = column_type.field(0).type
    return bool(pyarrow.types.is_dictionary(column_type))


def _text_bytes(array: Any) -> int:
    """The length of all the texts in an array, however they are nested or shared."""
    if isinstance(array, pyarrow.DictionaryArray):
        lengths = pyarrow.compute.binary_length(array.dictionary).take(array.indices)
        return int(pyarrow.compute.sum(lengths).as_py() or 0)
    if isinstance(array, pyarrow.StructArray):
        return sum(map(_text_bytes, array.flatten()))
    if pyarrow.types.is_nested(array.type):
        return _text_bytes(array.values)
    return int(array.nbytes)
