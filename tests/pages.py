"""Reading `report.html`. Its tasks and transcripts are compressed, so a plain search would miss them."""

import base64
import json
import re
import zlib
from pathlib import Path

_SHEETS = re.compile(r'(?<=id="sheets">)[^<]*')


def decompressed(page):
    """The page with plain JSON in place of its compressed data."""
    before, after = _SHEETS.split(page)
    return before + _sheets_json(page).replace("<", "\\u003c") + after


def sheets(page):
    """The task explorer's data, from a decompressed page."""
    return json.loads(_SHEETS.search(page)[0])


def file_text(path):
    """All the text in a file, with that of a report's compressed data."""
    text = Path(path).read_text(encoding="utf-8", errors="replace")
    return decompressed(text) if Path(path).name == "report.html" else text


def _sheets_json(page):
    return zlib.decompress(base64.b64decode(_SHEETS.search(page)[0])).decode()
