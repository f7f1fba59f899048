"""Rows of named cells, whatever they were read from."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from evalcore.errors import Refusal, suggest
from evalcore.inputs import limits
from evalcore.text import encodable


class Row(NamedTuple):
    place: str  # as its author would look for it, such as "row 7" or "line 12"
    cells: dict[str, Any]  # text, or lists and mappings of text; an empty cell is left out


@dataclass(frozen=True)
class Table:
    source: str  # what to call it in a message
    columns: list[str]
    rows: list[Row]

    @classmethod
    def of(cls, records: Iterable[Mapping[str, Any]], source: str) -> "Table":
        """A table of records that are already in memory."""
        return cls.placed(((f"record {n}", record) for n, record in enumerate(records, 1)), source)

    @classmethod
    def placed(cls, records: Iterable[tuple[str, Mapping[str, Any]]], source: str) -> "Table":
        """The same, of records that each come with their place."""
        columns: dict[str, Any] = {}
        rows = []
        for place, record in records:
            cells = _as_text(record, f"{source}, {place}", 0)
            columns.update(cells)
            if cells := {name: cell for name, cell in cells.items() if cell}:
                rows.append(Row(place, cells))
            if len(rows) > limits.MAX_ROWS:
                raise limits.too_many_rows(source)
            if len(columns) > limits.MAX_COLUMNS:
                raise limits.too_many_columns(source)
        return cls(source, list(columns), rows)

    def where(self, row: Row) -> str:
        return f"{self.source}, {row.place}"

    def matching(self, *names: str) -> list[str]:
        """The columns with any of these names, whatever their case, spacing and punctuation."""
        wanted = set(map(plain, names))
        return [column for column in self.columns if plain(column) in wanted]

    def column(self, *names: str, option: str = "") -> str | None:
        """The one column with any of these names. `option` is the config key that would settle a doubt."""
        found = self.matching(*names)
        if len(found) > 1:
            fix = f"Choose with {option}=NAME." if option else "Rename all but one."
            raise Refusal(f"{self.source} has the columns {listed(found)}, and only one can be used. {fix}")
        return found[0] if found else None

    def require(self, *names: str, option: str = "") -> str:
        """The same, but a missing column is refused. An exact match of a single name always wins."""
        if len(names) == 1 and names[0] in self.columns:
            return names[0]
        if found := self.column(*names, option=option):
            return found
        raise Refusal(f"{self.source} has no column '{names[0]}'. {suggest(names[0], self.columns)}")


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A column's name without case, punctuation, or a remark in brackets such as `(required)`."""
    return re.sub(r"(?<=.)\([^()]*\)|[\W_]", "", name).casefold() or name


def listed(names: Iterable[str]) -> str:
    shown = [f"'{name:.40}'" for name in names]
    if len(shown) > 12:
        shown[11:] = [f"{len(shown) - 11} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def _as_text(value: Any, where: str, depth: int) -> Any:
    if isinstance(value, str):
        if len(value) > limits.MAX_CELL_CHARS:
            raise limits.too_long(where)
        return encodable(value.strip())
    if depth > limits.MAX_DEPTH:
        raise limits.too_deep(where)
    if isinstance(value, dict | Mapping):
        return {encodable(str(key).strip()): _as_text(item, where, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_text(item, where, depth + 1) for item in value]
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else _as_text(str(value), where, depth)
