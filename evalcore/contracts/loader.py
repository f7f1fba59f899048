"""Loaders bring tasks in."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import PositiveInt

from evalcore.contracts.options import Plugin
from evalcore.records import Task


@dataclass(frozen=True)
class Tasks(Sequence[Task]):
    """A dataset whose tasks are made as they are asked for, since a sweep often takes a few of very many."""

    ids: Sequence[str]
    at: Callable[[int], Task]  # makes the task at a position, which is its `row`

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: int | slice) -> Any:
        rows = range(len(self))[index]
        return self.at(rows) if isinstance(rows, int) else list(map(self.at, rows))


class Loader(Plugin):
    loader: str = ""
    sample: PositiveInt | None = None  # how many tasks a run takes when `limit` is not given
    private: bool = False  # keeps the text out of the reports and of Braintrust
    markers: tuple[str, ...] = ()  # text, or part of a URL, that only a copy of the benchmark holds

    reads_only_files: ClassVar[bool] = False
    """Whether the files in its options decide its tasks. A resume then reads them only if they change."""

    def load(self) -> Iterable[Task]:
        """Every task, in the source's order. Raise `Refusal` for bad input."""
        raise NotImplementedError
