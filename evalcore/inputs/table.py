"""Rows of named cells, whatever they were read from, and what a cell can hold."""

import ast
import json
import logging
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, islice
from typing import Any, NamedTuple, TypeAlias

from evalcore.errors import Refusal, did_you_mean, suggest
from evalcore.text import encodable

log = logging.getLogger("evalcore")

# Each limit is far above real use, and is there to fail fast on the wrong file.
MAX_BYTES = 256 * 2**20  # of a compressed format, also once unpacked
MAX_ROWS = 1_000_000
MAX_COLUMNS = 1_000
MAX_CELL_CHARS = 1_000_000
MAX_DEPTH = 50

PART_ROWS = 256  # a table is built, and set against the limits, in parts of this many

# With the invisible ones that pasting, joining files and fixed-width exports leave around text.
_SPACES = " \t\n\r\v\f\xa0\u2007\u2009\u202f\u3000\u200b\ufeff\x00"
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)
# NumPy prints a list with no commas, and Python would read its texts as one.
_NUMPY_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?\d[\d.]*+""")
_NUMPY_LIST = re.compile(rf"\[\s*(?:(?:{_NUMPY_ITEM.pattern})\s+)+(?:{_NUMPY_ITEM.pattern})\s*\]")


class Row(NamedTuple):
    place: str  # as its author would look for it, such as "row 7" or "line 12"
    cells: dict[str, Any]  # text, or lists and mappings of text; an empty cell is left out


Part: TypeAlias = tuple[Sequence[str], Mapping[str, Sequence[Any]]]
"""The places of some rows, and their values in each column."""


@dataclass(frozen=True)
class Table:
    source: str  # what to call it in a message
    places: list[str]  # of the rows
    by_column: dict[str, list[Any]]  # a cell for each row, which is false where it is empty
    has_header: bool = True  # if not, the columns are named "column 1" and so on

    @classmethod
    def placed(cls, records: Iterable[tuple[str, Mapping[str, Any]]], source: str) -> "Table":
        """A table of records that are already in memory, each with its place."""
        return cls.joined(_parts(iter(records), source), source)

    @classmethod
    def joined(cls, parts: Iterable[Part], source: str) -> "Table":
        """A table of the parts' rows, as text and without the blank ones."""
        places: list[str] = []
        by_column: dict[str, list[Any]] = {}
        characters = 0  # rows may share a text, which the file then holds only once
        for own_places, values in parts:
            wheres = [f"{source}, {place}" for place in own_places]
            by_column |= {name: [""] * len(places) for name in values if name not in by_column}
            for name, column in by_column.items():
                cells = list(map(as_text, values[name], wheres)) if name in values else [""] * len(wheres)
                characters += sum(map(len, cells))
                column += cells
            places += own_places
            size = max(characters, len(places) * len(by_column))
            check_size(source, size=size, rows=len(places), columns=len(by_column))
        rows = enumerate(zip(*by_column.values(), strict=True))
        return cls(source, places, by_column).only([position for position, cells in rows if any(cells)])

    @property
    def columns(self) -> list[str]:
        return list(self.by_column)

    @property
    def rows(self) -> list[Row]:
        return list(map(self.row, range(len(self.places))))

    def row(self, position: int) -> Row:
        cells = {name: column[position] for name, column in self.by_column.items() if column[position]}
        return Row(self.places[position], cells)

    def only(self, positions: Sequence[int]) -> "Table":
        """The table without its other rows."""
        if len(positions) == len(self.places):
            return self
        by_column = {name: [cells[each] for each in positions] for name, cells in self.by_column.items()}
        return replace(self, places=[self.places[each] for each in positions], by_column=by_column)

    def with_column(self, name: str, cells: list[Any]) -> "Table":
        return replace(self, by_column=self.by_column | {name: cells})

    def where(self, row: Row | int) -> str:
        """For a message about a row, or about the row at a position."""
        return f"{self.source}, {row.place if isinstance(row, Row) else self.places[row]}"

    def warn(self, positions: Sequence[int], message: str) -> None:
        """If there are any such rows, say so. `{rows}` in the message is where the first few are."""
        if positions:
            rows = first_few([self.places[position] for position in positions], 3)
            log.warning("%s: %s", self.source, message.replace("{rows}", rows))

    def cells(self, column: str) -> list[Any]:
        """A column's cells, without the empty ones."""
        return list(filter(None, self.by_column.get(column, ())))

    def texts(self, column: str, role: str) -> list[str]:
        """Each row's cell, in a column whose role needs text."""
        cells = self.by_column[column]
        for position, cell in enumerate(cells):
            if cell and not isinstance(cell, str):
                raise self.not_text(position, column, role)
        return [cell or "" for cell in cells]

    def not_text(self, position: int, column: str, role: str) -> Refusal:
        cell = self.by_column[column][position]
        inner = f"{column}.{next(iter(cell))}" if isinstance(cell, dict) else "NAME"
        return Refusal(
            f"{self.where(position)}: '{column}' is not text. Put it in quotes, or choose another column "
            f"with dataset.columns.{role}={inner}."
        )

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


def _parts(records: Iterator[tuple[str, Mapping[str, Any]]], source: str) -> Iterator[Part]:
    while part := list(islice(records, PART_ROWS)):
        rows = [{name_as_text(name): value for name, value in record.items()} for _, record in part]
        names = dict.fromkeys(chain.from_iterable(rows))
        check_size(source, columns=len(names))
        yield [place for place, _ in part], {name: [row.get(name, "") for row in rows] for name in names}


def choose(names: list[str], fitting: list[str], chosen: str | None, source: str, noun: str) -> str:
    """Which of a file's sheets or lists to read: the chosen one, or else the only one that fits."""
    if chosen is not None:
        alike = [name for name in names if plain_name(name) == plain_name(chosen)]
        fitting = [chosen] if chosen in names else alike
        if not fitting:
            raise Refusal(f"{source} has no {noun} '{chosen}'. {suggest(chosen, names)}")
    if len(fitting) > 1:
        raise Refusal(f"{source} has the {noun}s {quoted(fitting)}. Choose one with dataset.table=NAME.")
    if len(names) > 1:
        log.info("%s: reading the %s '%s'.", source, noun, fitting[0])
    return fitting[0]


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
        return {name_as_text(name): as_text(item, where, depth + 1) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_text(item, where, depth + 1) for item in value]
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else as_text(str(value), where, depth)


@lru_cache(maxsize=4096, typed=True)
def name_as_text(name: object) -> str:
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
