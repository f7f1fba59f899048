"""A mapping whose values are made when they are asked for, since a large sweep has too many to hold."""

from collections.abc import Callable, Iterator, Mapping
from typing import Generic, TypeVar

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
