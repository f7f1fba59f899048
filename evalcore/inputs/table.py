"""Rows of named cells, whatever they were read from."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from evalcore.errors import Refusal, did_you_mean, suggest
from evalcore.inputs import limits
from evalcore.inputs.wording import first_few, quoted_list
from evalcore.text import encodable

log = logging.getLogger("evalcore")

# With the invisible ones that pasting, joining files and fixed-width exports leave around text.
_SPACES = " \t\n\r\v\f\xa0\u2007\u2009\u202f\u3000\u200b\ufeff\x00"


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
            limits.check_text(characters, source)
            limits.check_columns(len(columns), source)
        limits.check_rows(len(rows), source)
        limits.check_text(_characters_in_long_names(columns) * len(rows), source)
        return cls(source, list(columns), rows)

    def where(self, row: Row) -> str:
        return f"{self.source}, {row.place}"

    def cells(self, column: str) -> list[Any]:
        """A column's cells, without the empty ones."""
        return [row.cells[column] for row in self.rows if column in row.cells]

    def matching(self, *names: str) -> list[str]:
        """The columns with any of these names, whatever their case, spacing and punctuation."""
        wanted = set(map(plain_name, names))
        return [column for column in self.columns if plain_name(column) in wanted]

    def column(self, *names: str, option: str = "") -> str | None:
        """The one column with any of these names. `option` is the one that would settle a doubt."""
        found = self.matching(*names)
        if len(found) > 1:
            fix = f"Choose with {option}=NAME." if option else "Rename all but one."
            raise Refusal(
                f"{self.source} has the columns {quoted_list(found)}, and only one can be used. {fix}"
            )
        return found[0] if found else None

    def require(self, *names: str, option: str = "") -> str:
        """The same, but a missing column is refused. An exact match of a single name always wins."""
        if len(names) == 1 and names[0] in self.columns:
            return names[0]
        if found := self.column(*names, option=option):
            return found
        has = f"Its columns are {quoted_list(self.columns)}." if self.columns else "It is empty."
        fix = f"Name it in a header row, or choose one with {option}=NAME." if option else "Add it."
        advice = [part for part in (has, did_you_mean(names[0], self.columns), fix) if part]
        raise Refusal(f"{self.source} has no column '{names[0]}'. {' '.join(advice)}")


def places_of(rows: Sequence[Row]) -> str:
    """Where the first few rows are, for a message."""
    return first_few([row.place for row in rows], 3)


def _characters_in_long_names(columns: Iterable[str]) -> int:
    """Each row is stored with its columns' names."""
    return sum(len(name) for name in columns if len(name) > 1000)


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """A column's name without case, punctuation, or a remark in brackets such as `(required)`."""
    return re.sub(r"(?<=.)\([^()]*\)|[\W_]", "", name).casefold() or name


def choose(names: list[str], fitting: list[str], chosen: str | None, source: str, noun: str) -> str:
    """Which of a file's sheets or lists to read: the chosen one, or else the only one that fits."""
    if chosen is not None:
        alike = [name for name in names if plain_name(name) == plain_name(chosen)]
        fitting = [chosen] if chosen in names else alike
        if not fitting:
            raise Refusal(f"{source} has no {noun} '{chosen}'. {suggest(chosen, names)}")
    if len(fitting) > 1:
        raise Refusal(f"{source} has the {noun}s {quoted_list(fitting)}. Choose one with dataset.table=NAME.")
    if len(names) > 1:
        log.info("%s: reading the %s '%s'.", source, noun, fitting[0])
    return fitting[0]


@lru_cache(maxsize=4096, typed=True)
def _name_as_text(name: object) -> str:
    return encodable(str(name).strip(_SPACES))


def as_text(value: Any, where: str, depth: int = 0) -> Any:
    """A value with every scalar in it as trimmed text."""
    if isinstance(value, str):
        if len(value) > limits.MAX_CELL_CHARS:
            raise limits.too_long(where)
        return value.strip(_SPACES) if value.isascii() else encodable(value.strip(_SPACES))
    if depth > limits.MAX_DEPTH:
        raise limits.too_deep(where)
    if isinstance(value, dict | Mapping):
        return {_name_as_text(name): as_text(item, where, depth + 1) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_text(item, where, depth + 1) for item in value]
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else as_text(str(value), where, depth)
