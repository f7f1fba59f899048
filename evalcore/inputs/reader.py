"""The one reader: any ordinary file, as a table of text."""

import logging
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from evalcore.errors import Refusal
from evalcore.inputs.delimited import read_delimited
from evalcore.inputs.documents import is_json, json_values
from evalcore.inputs.files import decode, read_bytes
from evalcore.inputs.table import Table, listed, plain

log = logging.getLogger("evalcore")


def read_table(
    path: Path, expected: Collection[str], *, part: str | None = None, encoding: str | None = None
) -> Table:
    """The rows of a CSV, TSV, xlsx, JSON, JSON Lines, YAML, Parquet or plain text file.

    `expected` holds the names that the main column may have. They tell a header from a title, and the first
    is given to values that have no name. `part` is a workbook's sheet, or the key of a document's list.
    """
    data, source, suffix = read_bytes(path), str(path), path.suffix.lower()
    if data.startswith(b"PK\x03\x04"):
        from evalcore.inputs.workbook import read_workbook

        return read_workbook(data, source, expected, part)
    if data.startswith(b"PAR1") and data.endswith(b"PAR1"):
        from evalcore.inputs.parquet import read_parquet

        return read_parquet(data, source)
    text = decode(data, path, encoding)
    if suffix in (".yaml", ".yml"):
        from evalcore.inputs.yaml_text import yaml_values

        values = yaml_values(text, path)
    elif suffix in (".json", ".jsonl", ".ndjson") or is_json(text):
        values = json_values(text, path)
    else:
        return read_delimited(text, source, expected)
    return Table.placed((("line %d" % n, v) for n, v in values) if len(values) > 1 or isinstance(values[0][1], dict) else (("item %d" % n, v) for n, v in enumerate(values[0][1], 1)), source)
