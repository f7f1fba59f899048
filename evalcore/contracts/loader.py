"""Loaders bring tasks in."""

from collections.abc import Iterable
from typing import ClassVar

from pydantic import PositiveInt

from evalcore.contracts.options import Plugin
from evalcore.records import Task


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
