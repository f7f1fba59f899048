"""The one reader: any ordinary file, as a table of text."""

import re
from collections.abc import Sequence
from pathlib import Path

from evalcore.bulk import in_bulk
from evalcore.errors import Refusal
from evalcore.inputs.delimited import read_delimited, read_lines
from evalcore.inputs.documents import is_json, json_values, unfenced
from evalcore.inputs.files import decode, read_bytes
from evalcore.inputs.parquet import read_parquet
from evalcore.inputs.shapes import from_values
from evalcore.inputs.table import Table
from evalcore.inputs.yaml_text import yaml_values

_NOT_ROWS = re.compile(r"\A\s*<(!doctype|html|\?xml)|\x00[\x01-\x08]|[\x01-\x08]\x00", re.IGNORECASE)


@in_bulk()
def read_table(path: Path, expected: Sequence[str], table: str | None = None) -> Table:
    """The rows of a CSV, TSV, xlsx, JSON, JSON Lines, YAML, Parquet or plain text file.

    `expected` holds the names that the main column may have. They tell a header from a title, and the first
    is given to values that have no name. `table` picks one of several sheets, or of a document's lists.
    """
    data, source, suffix = read_bytes(path), path.name, path.suffix.lower()
    if data.startswith(b"PK\x03\x04"):
        from evalcore.inputs.workbook import read_workbook

        return read_workbook(data, source, expected, table)
    if data.startswith(b"PAR1\x15") or suffix == ".parquet":
        return read_parquet(data, source)
    text = unfenced(decode(data, path))
    if suffix in (".yaml", ".yml"):
        return from_values(yaml_values(text, path), source, expected, table)
    if suffix in (".json", ".jsonl", ".ndjson") or is_json(text):
        return from_values(json_values(text, path), source, expected, table)
    if _NOT_ROWS.search(text, 0, 1000):
        raise Refusal(f"{path} is a web page, XML or binary data. Save the rows as CSV, xlsx or JSON Lines.")
    read = read_delimited if suffix in (".csv", ".tsv", ".tab", ".xls", ".xlsx") else read_lines
    return read(text, source, expected)
