"""Columns that hold many values in little memory, and that numpy can read without a look at each."""

import struct
from array import array
from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import count, islice
from typing import Any, Literal, TypeAlias


class NumberColumn:
    """For numbers that are always known. The type codes are those of `array`."""

    def __init__(self, type_code: Literal["d", "q"]) -> None:
        self.numbers: array[Any] = array(type_code)

    def extend(self, values: Sequence[Any]) -> None:
        # This takes a third of the time of the array's own `extend`.
        self.numbers.frombytes(struct.pack(f"{len(values)}{self.numbers.typecode}", *values))

    def __getitem__(self, position: int) -> Any:
        return self.numbers[position]


class CodedColumn:
    """Each distinct value once, and for each row a number, which is the place of its value among those."""

    def __init__(self) -> None:
        self.distinct: list[Any] = []
        self.numbers = array("I")
        self._number_of: defaultdict[Hashable, int] = defaultdict(count().__next__)

    def extend(self, values: Sequence[Hashable]) -> None:
        if len(self._number_of) < len(self.distinct):  # they were restored from a saved index
            self._number(self.distinct)
        self.numbers.fromlist(self._number(values))
        newest_first = islice(reversed(self._number_of), len(self._number_of) - len(self.distinct))
        self.distinct += reversed(list(newest_first))

    def _number(self, values: Sequence[Hashable]) -> list[int]:
        """A value that is new gets the next number."""
        return list(map(self._number_of.__getitem__, values))

    def __getitem__(self, position: int) -> Any:
        return self.distinct[self.numbers[position]]


Column: TypeAlias = NumberColumn | CodedColumn
