"""The one reader: any ordinary file, as a table of text.

What each format may hold:

- CSV and TSV: commas, semicolons, tabs or bars between cells, a title above the header, blank rows, stray
  spaces and quoted line breaks. Without a header, the columns are named `column 1` and so on.
- xlsx: cover sheets and hidden sheets. A cell is read as its format displays it, with English month names and
  a decimal point. A date in the computer's own short format is read as 2024-03-01.
- JSON, JSON Lines and YAML: a list of records or of texts, that list inside a wrapper, records by id, pandas'
  layouts, SQuAD's layout and trailing commas.
- Parquet: list columns and nested columns.

Text may have any line ends. A code page other than Windows-1252 is refused where it can be recognised.

A cell is the text that was written, less the spaces around it. Only an empty cell is missing, or a bare
`null` in JSON or YAML, or `~` in YAML.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from evalcore.errors import Refusal
from evalcore.inputs.formats.delimited import read_delimited, read_lines
from evalcore.inputs.formats.documents import is_json, json_values, unfenced
from evalcore.inputs.formats.files import decode, format_suffix, read_bytes
from evalcore.inputs.formats.shapes import from_values
from evalcore.inputs.formats.yaml_text import yaml_values
from evalcore.inputs.table import Table

_NOT_ROWS = re.compile(r"\A\s*<(!doctype|html|\?xml)|\x00[\x01-\x08]|[\x01-\x08]\x00", re.IGNORECASE)
_DELIMITED = (".csv", ".tsv", ".tab", ".xls", ".xlsx")  # some tools give delimited text a workbook's name


def read_table(
    path: Path, expected: Sequence[str], table: str | None = None, header: bool | None = None
) -> Table:
    """The rows of a CSV, TSV, xlsx, JSON, JSON Lines, YAML, Parquet or plain text file, gzipped or not.

    `expected` holds the names that the main column may have. They tell a header from a title, and the first
    is given to values that have no name. `table` picks one of several sheets, or of a document's lists.
    `header` says whether there is a header row, which is otherwise guessed.
    """
    data = read_bytes(path)
    source = path.name
    suffix = format_suffix(path)
    # These two are imported only when needed, as their libraries are slow to load.
    if data.startswith(b"PK\x03\x04"):
        from evalcore.inputs.formats.workbook import read_workbook

        return read_workbook(data, source, expected, table, header)
    if data.startswith(b"PAR1\x15") or suffix == ".parquet":
        from evalcore.inputs.formats.parquet import read_parquet

        return read_parquet(data, source)

    text = unfenced(decode(data, path))
    if suffix in (".yaml", ".yml"):
        return from_values(yaml_values(text, path), source, expected, table, header)
    if suffix in (".json", ".jsonl", ".ndjson") or is_json(text):
        return from_values(json_values(text, path), source, expected, table, header)
    if _NOT_ROWS.search(text, 0, 1000):
        raise Refusal(f"{path} is a web page, XML or binary data. Save the rows as CSV, xlsx or JSON Lines.")
    if suffix in _DELIMITED:
        return read_delimited(text, source, expected, header)
    return read_lines(text, source, expected, header)
