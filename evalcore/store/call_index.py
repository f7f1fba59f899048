"""The calls' rows in memory. A large sweep has so many that they decide its size and its time to load."""

from array import array
from collections.abc import Iterable, Mapping, MutableSequence, Sequence
from functools import partial
from itertools import count
from typing import Any, cast

from msgspec.inspect import Field, FloatType, IntType, StructType, type_info
from msgspec.structs import astuple

from evalcore.store.made_on_access import MadeOnAccess
from evalcore.store.schema import CallRow

_FIELDS = {field.name: field for field in cast(StructType, type_info(CallRow)).fields}


class CallIndex(MadeOnAccess[int, CallRow]):
    """Rows by id, held as a column for each field. A row is made when it is asked for."""

    def __init__(self) -> None:
        self._positions: dict[str, int] = {}
        self._added = 0
        # An optional field gets a column only once some call differs from its default.
        self._columns = {name: _column(field, []) for name, field in _FIELDS.items() if field.required}
        # Not a method, since a cycle would keep a large index in memory after its last use.
        super().__init__(self._positions, partial(_row_at, self._columns))

    def add(self, rows: Sequence[CallRow]) -> None:
        """It is far quicker to add many at once."""
        if not rows:
            return
        values_by_field = zip(*map(astuple, rows), strict=True)
        for field, values in zip(_FIELDS.values(), values_by_field, strict=True):
            if field.name not in self._columns:
                if values.count(field.default) == len(values):
                    continue
                self._columns[field.name] = _column(field, [field.default] * self._added)
            self._columns[field.name] += _column(field, values)
        self._positions.update(zip(self._columns["id"][self._added :], count(self._added), strict=False))
        self._added += len(rows)

    def positions(self, ids: Iterable[str]) -> list[int]:
        """Where these calls are in every column."""
        return [self._positions[call_id] for call_id in ids]

    def column(self, name: str) -> Sequence[Any] | None:
        """A field's values, or None if every call has its default. Plain numbers are in an `array`."""
        return self._columns.get(name)

    def total(self, name: str) -> float:
        """The sum of a field's known values."""
        column = self.column(name)
        if column is None:
            return 0
        return sum(column[position] or 0 for position in self._positions.values())

    def having(self, name: str) -> list[CallRow]:
        """The calls in which a field is neither empty nor 0."""
        column = self.column(name)
        if column is None:
            return []
        return [self[call_id] for call_id, position in self._positions.items() if column[position]]


def default_of(name: str) -> Any:
    return _FIELDS[name].default


def _row_at(columns: Mapping[str, Sequence[Any]], position: int) -> CallRow:
    return CallRow(**{name: column[position] for name, column in columns.items()})


def _column(field: Field, values: Sequence[Any]) -> MutableSequence[Any]:
    if isinstance(field.type, FloatType):
        return array("d", values)
    if isinstance(field.type, IntType):
        return array("q", values)
    first_of_each: dict[object, object] = {}  # so that equal values are in memory once
    return list(map(first_of_each.setdefault, values, values))
