"""The cells of an xlsx file, read from its XML.

openpyxl is not used for this. It must read a sheet twice to tell an empty cell from a formula that was never
calculated, and it has no limit on what a small file may unpack to.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from functools import cache
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser

from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils import column_index_from_string

from evalcore.errors import Refusal
from evalcore.inputs import limits
from evalcore.inputs.formats.headers import Line
from evalcore.inputs.formats.number_formats import displayed

# These two follow the reader's own locale, so nobody can say how they looked.
_LOCAL_FORMATS = {14: "yyyy-mm-dd", 22: "yyyy-mm-dd hh:mm"}
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_WORKBOOK = "xl/workbook.xml"
_MOST_TAGS_HELD = 1_000_000  # far more than one row has


class Workbook:
    def __init__(self, data: bytes, source: str) -> None:
        self._source = source
        self._file_bytes = len(data)
        self._archive = _opened(data, source)
        self._elements_read = 0

        paths_by_id = {}
        paths_by_kind = {}
        for link in self._elements("xl/_rels/workbook.xml.rels", "*"):
            path = posixpath.join("/xl", link.attrib["Target"]).lstrip("/")
            paths_by_id[link.attrib["Id"]] = path
            paths_by_kind[link.attrib["Type"].rpartition("/")[2]] = path

        self.sheets: dict[str, str] = {}  # each one's path, by its name
        self.visible: list[str] = []
        for element in self._elements(_WORKBOOK, "*/{*}sheets"):
            sheet = {_local(name): value for name, value in element.items()}
            self.sheets[sheet["name"]] = paths_by_id[sheet["id"]]
            if sheet.get("state", "visible") == "visible":
                self.visible.append(sheet["name"])

        self._from_1904 = any(
            part.get("date1904") in ("1", "true") for part in self._elements(_WORKBOOK, "*")
        )
        self._strings = [_text(item) for item in self._elements(paths_by_kind.get("sharedStrings"), "*")]
        self._formats = self._number_formats(paths_by_kind.get("styles"))

    def lines(self, sheet: str, *, strict: bool = False) -> Iterator[Line]:
        """With `strict`, a formula that has no value is refused."""
        number = 0
        values = 0
        characters = 0  # a text that many cells share is stored once
        for row in self._elements(self.sheets[sheet], "*/{*}sheetData"):
            number = int(row.get("r", number + 1))
            cells = self._cells(row, strict=strict)
            values += len(cells)
            characters += sum(map(len, cells))
            limits.check_values(values, self._file_bytes, self._source)
            limits.check_unpacked(characters, self._file_bytes, self._source)
            if any(map(str.strip, cells)):
                yield Line(number, cells)

    def _cells(self, row: Element, *, strict: bool) -> list[str]:
        cells: list[str] = []
        position = 0
        for cell in row:
            letters = cell.get("r", "").rstrip("0123456789")
            position = column_index_from_string(letters) if letters else position + 1
            text = self._value(cell, strict=strict)
            if not text:
                continue
            skipped = position - len(cells) - 1
            if skipped > 0:
                limits.check_columns(position, self._source)
                cells += [""] * skipped
            cells.append(text)
        return cells

    def _value(self, cell: Element, *, strict: bool) -> str:
        kind = cell.get("t", "n")
        if kind == "inlineStr":
            return _text(cell[-1]) if len(cell) else ""
        namespace = cell.tag.removesuffix("c")
        stored = cell.findtext(namespace + "v")
        if not stored:
            if strict and kind != "str" and cell.find(namespace + "f") is not None:
                raise Refusal(
                    f"{self._source}, cell {cell.get('r')} holds a formula that was never calculated. Open "
                    "the file in a spreadsheet and save it, or store the cell as text."
                )
            return ""
        if kind == "s":
            return self._strings[int(stored)]
        if kind == "b":
            return "TRUE" if stored == "1" else "FALSE"
        if kind == "n":
            return displayed(stored, self._formats[int(cell.get("s", 0))], from_1904=self._from_1904)
        if kind == "d":
            return stored.removesuffix("T00:00:00")
        return _unescaped(stored)

    def _number_formats(self, styles: str | None) -> list[str]:
        """The format of each cell style."""
        codes = BUILTIN_FORMATS | _LOCAL_FORMATS
        for own in self._elements(styles, "*/{*}numFmts"):
            codes[int(own.attrib["numFmtId"])] = own.attrib["formatCode"][:255]  # Excel's own limit
        numbers = [int(style.get("numFmtId", 0)) for style in self._elements(styles, "*/{*}cellXfs")]
        return [codes.get(number, "General") for number in numbers] or ["General"]

    def _elements(self, member: str | None, parent_path: str) -> Iterator[Element]:
        """The children of the element at a path, a few at a time. An event for each would be much slower."""
        if member is None:
            return
        builder = _PlainTreeBuilder()
        top = builder.start("top", {})
        parser = XMLParser(target=builder)
        tags_held = 0
        with self._archive.open(member) as file:
            while chunk := file.read(2**16):
                tags_held += chunk.count(b"<")
                if tags_held > _MOST_TAGS_HELD:
                    raise limits.too_many_values(self._source)
                parser.feed(chunk)
                parent = top.find(parent_path)
                if parent is not None and len(parent) > 1:
                    finished = parent[:-1]
                    del parent[:-1]
                    tags_held = 0
                    self._elements_read += len(finished)
                    limits.check_values(self._elements_read, self._file_bytes, self._source)
                    yield from finished
        yield from top.iterfind(parent_path + "/*")


class _PlainTreeBuilder(TreeBuilder):
    def doctype(self, name: str, pubid: str, system: str) -> None:
        raise ValueError("a document type can define text that unpacks to any size")


def _opened(data: bytes, source: str) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(data))
    members = archive.infolist()
    limits.check_unpacked(sum(member.file_size for member in members), len(data), source)
    # Only with these does `zipfile` stop at the size that a member states.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise ValueError("no spreadsheet compresses in this way")
    return archive


def _text(item: Element) -> str:
    """A string's runs of differently styled text, without its guide to pronunciation."""
    if len(item) == 1 and item[0].tag.endswith("}t"):
        return _unescaped(item[0].text or "")
    pieces = []
    for run in item:
        if _local(run.tag) != "rPh":
            pieces += [part.text or "" for part in run.iter() if _local(part.tag) == "t"]
    return _unescaped("".join(pieces))


def _unescaped(text: str) -> str:
    if "_x" in text:
        text = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text)
    return text.replace("\r\n", "\n")


@cache
def _local(name: str) -> str:
    """A name without its namespace."""
    return name.rpartition("}")[2]
