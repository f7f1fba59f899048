"""How rows are held in memory. A large sweep has so many that they decide the size of the process."""

from collections.abc import Callable, Iterator, Mapping
from typing import Generic, TypeVar

import msgspec
from msgspec.structs import astuple

from evalcore.store.schema import CallRow

Held = TypeVar("Held")
Given = TypeVar("Given")


class MadeOnAccess(Mapping[str, Given], Generic[Held, Given]):
    """A view of a dictionary whose values are held in a smaller form than the one that is given out."""

    def __init__(self, held: dict[str, Held], make: Callable[[Held], Given]) -> None:
        self._held = held
        self._make = make

    def __getitem__(self, name: str) -> Given:
        return self._make(self._held[name])

    def __contains__(self, name: object) -> bool:
        return name in self._held

    def __iter__(self) -> Iterator[str]:
        return iter(self._held)

    def __len__(self) -> int:
        return len(self._held)


class _ListedCallRow(CallRow, array_like=True, tag=False):
    """A call's row that is read from a list of its values."""


_encode = msgspec.msgpack.Encoder().encode
from_bytes: Callable[[bytes], CallRow] = msgspec.msgpack.Decoder(_ListedCallRow).decode


def to_bytes(row: CallRow) -> bytes:
    """A third of the size of the row with its numbers and strings. These bytes are never stored."""
    return _encode(astuple(row))
