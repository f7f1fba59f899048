"""The calls' rows in memory. A large sweep has so many that they decide its size and its time to load."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count
from types import GenericAlias
from typing import Any

from msgspec import Struct, convert
from msgspec.inspect import FloatType, IntType, type_info
from msgspec.structs import FieldInfo, astuple, fields

from evalcore.store.columns import CodedColumn, Column, NumberColumn
from evalcore.store.schema import CallRow

_FIELDS = {field.name: field for field in fields(CallRow)}


class SavedCalls(Struct):
    count: int
    ids: list[str]
    numbers: dict[str, memoryview]  # of each column
    distinct: dict[str, list[Any]]  # of each coded column


class CallIndex(Mapping[str, CallRow]):
    """Rows by id, held as a column for each field. A row is made when it is asked for."""

    def __init__(self) -> None:
        self.ids: list[str] = []  # by position
        self.trials = CodedColumn()
        self._columns: dict[str, Column] = {"trial": self.trials}
        self._count = 0  # of distinct ids
        self._ids_by_trial: dict[str, list[str]] | None = None

    @cached_property
    def _positions(self) -> dict[str, int]:
        return dict(zip(self.ids, count(), strict=False))

    def __getitem__(self, call_id: str) -> CallRow:
        position = self._positions[call_id]
        values = {name: column[position] for name, column in self._columns.items()}
        return CallRow(id=call_id, **values)

    def __contains__(self, call_id: object) -> bool:
        return call_id in self._positions

    def __iter__(self) -> Iterator[str]:
        return iter(self._positions)

    def __len__(self) -> int:
        return self._count

    def add(self, rows: Sequence[CallRow]) -> None:
        """It is far quicker to add many at once."""
        if not rows:
            return
        values_by_name = dict(zip(_FIELDS, zip(*map(astuple, rows), strict=True), strict=True))
        ids = values_by_name.pop("id")
        for name, values in values_by_name.items():
            self._extend(_FIELDS[name], values)
        self._positions.update(zip(ids, count(len(self.ids)), strict=False))
        self.ids += ids
        self._count = len(self._positions)
        self._ids_by_trial = None

    def _extend(self, field: FieldInfo, values: Sequence[Any]) -> None:
        """An optional field gets a column only once some call differs from its default."""
        if field.name not in self._columns:
            if values.count(field.default) == len(values):
                return
            self._columns[field.name] = _new_column(field)
            self._columns[field.name].extend([field.default] * len(self.ids))
        self._columns[field.name].extend(values)

    def saved(self) -> SavedCalls:
        """Let go of it before the next `add`, since an array cannot grow while there is a view of it."""
        saved = SavedCalls(self._count, self.ids, numbers={}, distinct={})
        for name, column in self._columns.items():
            saved.numbers[name] = memoryview(column.numbers).cast("B")
            if isinstance(column, CodedColumn):
                saved.distinct[name] = column.distinct
        return saved

    @classmethod
    def restored(cls, saved: SavedCalls) -> "CallIndex":
        index = cls()
        index.ids = saved.ids
        index._count = saved.count
        for name, numbers in saved.numbers.items():
            column = index._columns.setdefault(name, _new_column(_FIELDS[name]))
            column.numbers.frombytes(numbers)
            if isinstance(column, CodedColumn):
                column.distinct = convert(saved.distinct[name], GenericAlias(list, _FIELDS[name].type))
        return index

    def positions(self, ids: Iterable[str]) -> list[int]:
        """Where these calls are in every column."""
        return list(map(self._positions.__getitem__, ids))

    def superseded(self) -> list[int]:
        """The earlier positions of the calls that were read twice, as from a copy of their file."""
        if len(self.ids) == len(self):
            return []
        return [at for at, call_id in enumerate(self.ids) if self._positions[call_id] != at]

    def column(self, name: str) -> Column | None:
        """A field's values, or None if every call has its default."""
        return self._columns.get(name)

    def of_trial(self, key: str) -> list[CallRow]:
        """All that was paid for on behalf of a trial or its verdicts, in any run."""
        if self._ids_by_trial is None:
            ids_by_trial = defaultdict(list)
            for call_id, position in self._positions.items():
                ids_by_trial[self.trials[position]].append(call_id)
            self._ids_by_trial = ids_by_trial
        return [self[call_id] for call_id in self._ids_by_trial.get(key, ())]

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
    """Of a field. It is None if there is none."""
    field = _FIELDS[name]
    return None if field.required else field.default


def _new_column(field: FieldInfo) -> Column:
    kind = type_info(field.type)
    if isinstance(kind, FloatType):
        return NumberColumn("d")
    if isinstance(kind, IntType):
        return NumberColumn("q")
    return CodedColumn()
