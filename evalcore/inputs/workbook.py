"""Excel workbooks.

The sheets' XML is read directly: openpyxl takes several times as long, and cannot tell an empty cell from
a formula that was never calculated.
"""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils import column_index_from_string

from evalcore.errors import Refusal
from evalcore.inputs import limits
from evalcore.inputs.grid import HEADER_WITHIN, Line, find_header, from_grid
from evalcore.inputs.number_formats import displayed
from evalcore.inputs.table import Table, choose

# These two follow the reader's own locale, so nobody can say how they looked.
_LOCAL_FORMATS = {14: "yyyy-mm-dd", 22: "yyyy-mm-dd hh:mm"}
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")


def read_workbook(data: bytes, source: str, expected: Sequence[str], sheet: str | None) -> Table:
    try:
        book = _Workbook(zipfile.ZipFile(io.BytesIO(data)), source)
        if sheet is None:
            heads = {name: list(islice(book.lines(name), HEADER_WITHIN)) for name in book.visible}
            fitting = [name for name, head in heads.items() if find_header(head[:-1], expected) is not None]
            filled = [name for name, head in heads.items() if head]
            sheet = choose(book.visible, fitting or filled or book.visible[:1], None, source, "sheet")
        else:
            sheet = choose(list(book.sheets), [], sheet, source, "sheet")
        lines = list(islice(book.lines(sheet, strict=True), limits.MAX_ROWS + HEADER_WITHIN + 1))
    except (zipfile.BadZipFile, zlib.error, ParseError, LookupError, ValueError, EOFError, RuntimeError):
        raise Refusal(f"{source} is damaged, or is not an xlsx workbook. Save it as xlsx or CSV.") from None
    # A worksheet has no separators that could shift a row, so a cell with no heading is a column too.
    width = max((len(cells) for _, cells in lines), default=0)
    for _, cells in lines[:HEADER_WITHIN]:
        cells.extend([""] * (width - len(cells)))
    return from_grid(lines, source, expected)


class _Workbook:
    def __init__(self, archive: zipfile.ZipFile, source: str) -> None:
        if sum(member.file_size for member in archive.infolist()) > limits.MAX_BYTES:
            raise limits.too_large(f"{source}, unpacked,")
        self.archive, self.source = archive, source
        links = [dict(link.attrib) for link in self.elements("xl/_rels/workbook.xml.rels", "*")]
        paths = {link["Id"]: posixpath.join("/xl", link["Target"]).lstrip("/") for link in links}
        parts = {link["Type"].rpartition("/")[2]: paths[link["Id"]] for link in links}
        sheets = [
            {_local(name): value for name, value in sheet.items()}
            for sheet in self.elements("xl/workbook.xml", "*/{*}sheets")
        ]
        self.sheets = {sheet["name"]: paths[sheet["id"]] for sheet in sheets}
        self.visible = [sheet["name"] for sheet in sheets if sheet.get("state", "visible") == "visible"]
        self.from_1904 = any(
            part.get("date1904") in ("1", "true") for part in self.elements("xl/workbook.xml", "*")
        )
        self.strings = [_text(item) for item in self.elements(parts.get("sharedStrings"), "*")]
        self.formats = self.number_formats(parts.get("styles"))

    def elements(self, member: str | None, parent: str) -> Iterator[Element]:
        """The children of the element at a path, a few at a time. An event for each would be much slower."""
        if member is None:
            return
        builder = TreeBuilder()
        top, parser = builder.start("top", {}), XMLParser(target=builder)
        with self.archive.open(member) as file:
            while chunk := file.read(2**16):
                parser.feed(chunk)
                if (found := top.find(parent)) is not None:
                    yield from found[:-1]  # the last may be unfinished
                    del found[:-1]
        yield from top.iterfind(parent + "/*")

    def number_formats(self, styles: str | None) -> list[str]:
        """The format of each cell style."""
        own = self.elements(styles, "*/{*}numFmts")
        codes = (
            BUILTIN_FORMATS
            | _LOCAL_FORMATS
            | {int(f.attrib["numFmtId"]): f.attrib["formatCode"] for f in own}
        )
        every = self.elements(styles, "*/{*}cellXfs")
        return [codes.get(int(style.get("numFmtId", 0)), "General") for style in every] or ["General"]

    def lines(self, sheet: str, *, strict: bool = False) -> Iterator[Line]:
        number = 0
        for row in self.elements(self.sheets[sheet], "*/{*}sheetData"):
            number = int(row.get("r", number + 1))
            cells: list[str] = []
            position = 0
            for cell in row:
                letters = cell.get("r", "").rstrip("0123456789")
                position = column_index_from_string(letters) if letters else position + 1
                if text := self.value(cell, strict=strict):
                    if position > len(cells) + 1:
                        limits.check_columns(position, self.source)
                        cells += [""] * (position - len(cells) - 1)
                    cells.append(text)
            if any(map(str.strip, cells)):
                yield number, cells

    def value(self, cell: Element, *, strict: bool) -> str:
        kind, space = cell.get("t", "n"), cell.tag[:-1]
        if kind == "inlineStr":
            return _text(cell[-1]) if len(cell) else ""
        if not (stored := cell.findtext(space + "v")):
            if strict and kind != "str" and cell.find(space + "f") is not None:
                raise Refusal(
                    f"{self.source}, cell {cell.get('r')} holds a formula that was never calculated. Open "
                    "the file in a spreadsheet and save it, or store the cell as text."
                )
            return ""
        if kind == "s":
            return self.strings[int(stored)]
        if kind == "b":
            return "TRUE" if stored == "1" else "FALSE"
        if kind == "n":
            return displayed(stored, self.formats[int(cell.get("s", 0))], from_1904=self.from_1904)
        return stored.removesuffix("T00:00:00") if kind == "d" else _unescaped(stored)


def _text(item: Element) -> str:
    """A string's runs of differently styled text, without its guide to pronunciation."""
    if len(item) == 1 and item[0].tag.endswith("}t"):
        return _unescaped(item[0].text or "")
    runs = [part for part in item if _local(part.tag) != "rPh"]
    return _unescaped("".join(t.text or "" for run in runs for t in run.iter() if _local(t.tag) == "t"))


def _unescaped(text: str) -> str:
    if "_x" in text:
        text = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text)
    return text.replace("\r\n", "\n")


@cache
def _local(name: str) -> str:
    return name.rpartition("}")[2]
