"""Rows of named cells, whatever they were read from, and what a cell can hold."""

import ast
import json
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from evalcore.errors import Refusal, did_you_mean
from evalcore.text import encodable

# Each limit is far above real use, and is there to fail fast on the wrong file.
MAX_BYTES = 256 * 2**20  # of a compressed format, also once unpacked
MAX_ROWS = 1_000_000
MAX_COLUMNS = 1_000
MAX_CELL_CHARS = 1_000_000
MAX_DEPTH = 50

# With the invisible ones that pasting, joining files and fixed-width exports leave around text.
_SPACES = " \t\n\r\v\f\xa0\u2007\u2009\u202f\u3000\u200b\ufeff\x00"
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)
# NumPy prints a list with no commas, and Python would read its texts as one.
_NUMPY_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?\d[\d.]*+""")
_NUMPY_LIST = re.compile(rf"\[\s*(?:(?:{_NUMPY_ITEM.pattern})\s+)+(?:{_NUMPY_ITEM.pattern})\s*\]")


class Row(NamedTuple):
    place: str  # as its author would look for it, such as "row 7" or "line 12"
    cells: dict[str, Any]  # text, or lists and mappings of text; an empty cell is left out


@dataclass(frozen=True)
class Table:
    source: str  # what to call it in a message
    columns: list[str]
    rows: list[Row]
    has_header: bool = True  # if not, the columns are named "column 1" and so on

    @classmethod
    def placed(cls, records: Iterable[tuple[str, Mapping[str, Any]]], source: str) -> "Table":
        """A table of records that are already in memory, each with its place."""
        columns: dict[str, Any] = {}
        rows = []
        characters = 0  # rows may share a text, which the file then holds only once
        for place, record in records:
            cells = as_text(record, f"{source}, {place}")
            columns.update(cells)
            if not all(cells.values()):
                cells = {name: cell for name, cell in cells.items() if cell}
            if cells:
                rows.append(Row(place, cells))
            characters += sum(map(len, cells.values()))
            check_size(source, size=characters, rows=len(rows), columns=len(columns))
        return cls(source, list(columns), rows)

    def where(self, row: Row) -> str:
        return f"{self.source}, {row.place}"

    def cells(self, column: str) -> list[Any]:
        """A column's cells, without the empty ones."""
        return [row.cells[column] for row in self.rows if column in row.cells]

    def matching(self, *names: str) -> list[str]:
        """The columns with any of these names, whatever their case, spacing and punctuation."""
        wanted = plain_names(names)
        return [column for column in self.columns if plain_name(column) in wanted]

    def column(self, *names: str, option: str = "") -> str | None:
        """The one column with any of these names. `option` is the one that would settle a doubt."""
        found = self.matching(*names)
        if len(found) > 1:
            fix = f"Choose with {option}=NAME." if option else "Rename all but one."
            raise Refusal(f"{self.source} has the columns {quoted(found)}, and only one can be used. {fix}")
        return found[0] if found else None

    def require(self, *names: str, option: str = "") -> str:
        """The same, but a missing column is refused. An exact match of a single name always wins."""
        if len(names) == 1 and names[0] in self.columns:
            return names[0]
        if found := self.column(*names, option=option):
            return found
        has = f"Its columns are {quoted(self.columns)}." if self.columns else "It is empty."
        fix = f"Name it in a header row, or choose one with {option}=NAME." if option else "Add it."
        advice = [part for part in (has, did_you_mean(names[0], self.columns), fix) if part]
        raise Refusal(f"{self.source} has no column '{names[0]}'. {' '.join(advice)}")


def check_size(source: object, *, size: int = 0, rows: int = 0, columns: int = 0) -> None:
    if size > MAX_BYTES:
        raise past_limit(source, f"{MAX_BYTES // 2**20} MB of content")
    if rows > MAX_ROWS:
        raise past_limit(source, f"{MAX_ROWS:,} rows")
    if columns > MAX_COLUMNS:
        raise past_limit(source, f"{MAX_COLUMNS:,} columns")


def past_limit(where: object, limit: str) -> Refusal:
    return Refusal(f"{where} has more than {limit}, which is the limit. Use a part of it.")


def too_deep(where: object) -> Refusal:
    return past_limit(where, f"{MAX_DEPTH} levels of nesting")


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """A column's name without case, punctuation, or a remark in brackets such as `(required)`."""
    return re.sub(r"(?<=.)\([^()]*\)|[\W_]", "", name).casefold() or name


def plain_names(names: Iterable[str]) -> set[str]:
    return set(map(plain_name, names))


def first_few(items: Sequence[str], most: int) -> str:
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def quoted(names: Iterable[str]) -> str:
    """Names in quotes, as they stand in a sentence."""
    shown = [repr(name[:40]) for name in names]
    if 1 < len(shown) <= 12:
        return f"{', '.join(shown[:-1])} and {shown[-1]}"
    return first_few(shown, 11)


def as_text(value: Any, where: str, depth: int = 0) -> Any:
    """A value with every scalar in it as trimmed text."""
    if isinstance(value, str):
        if len(value) > MAX_CELL_CHARS:
            raise past_limit(where, f"{MAX_CELL_CHARS:,} characters in one cell")
        return value.strip(_SPACES) if value.isascii() else encodable(value.strip(_SPACES))
    if depth > MAX_DEPTH:
        raise too_deep(where)
    if isinstance(value, dict | Mapping):
        return {_name_as_text(name): as_text(item, where, depth + 1) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_text(item, where, depth + 1) for item in value]
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else as_text(str(value), where, depth)


@lru_cache(maxsize=4096, typed=True)
def _name_as_text(name: object) -> str:
    return encodable(str(name).strip(_SPACES))


def embedded(cell: Any) -> Any:
    """The list or mapping that a cell spells out in JSON or as Python prints it, or else the cell."""
    if not isinstance(cell, str) or cell[:1] + cell[-1:] not in ("[]", "{}"):
        return cell
    for read in (_JSON.decode, _as_python_prints):
        try:
            return read(cell)
        except (ValueError, SyntaxError, RecursionError, MemoryError):
            continue
    return cell


def _as_python_prints(text: str) -> Any:
    if _NUMPY_LIST.fullmatch(text):
        text = f"[{', '.join(_NUMPY_ITEM.findall(text))}]"
    with warnings.catch_warnings(action="ignore"):  # about unknown escapes
        return _literal(ast.parse(text, mode="eval").body, text)


def _literal(node: ast.expr | None, source: str) -> Any:
    """Unlike `ast.literal_eval`, it keeps a number as it was written."""
    match node:
        case ast.Constant(value=str() | None):
            return node.value
        case ast.Constant() | ast.UnaryOp(operand=ast.Constant()):
            return ast.get_source_segment(source, node)
        case ast.List() | ast.Tuple():
            return [_literal(item, source) for item in node.elts]
        case ast.Call(func=ast.Name(id="array"), args=[items]):  # NumPy's, within a mapping
            return _literal(items, source)
        case ast.Dict():
            pairs = zip(node.keys, node.values, strict=True)
            return {str(_literal(name, source)): _literal(value, source) for name, value in pairs}
    raise ValueError("not a literal")
