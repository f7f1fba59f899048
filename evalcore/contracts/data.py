"""Loaders bring tasks in, and exporters take results out."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import PositiveInt

from evalcore.contracts.options import Plugin
from evalcore.records import Task

if TYPE_CHECKING:
    from evalcore.report.sweep import Sweep


class Loader(Plugin):
    loader: str = ""
    sample: PositiveInt | None = None  # how many tasks a run takes when `limit` is not given
    private: bool = False  # keeps the text out of the reports and of Braintrust
    markers: tuple[str, ...] = ()  # text, or part of a URL, that gives away a copy of the benchmark

    def load(self) -> Iterable[Task]:
        """Every task, in the source's order. Raise `Refusal` for bad input."""
        raise NotImplementedError


class Exporter(Plugin):
    """Another tool's formats."""

    def suits(self, sweep: "Sweep") -> bool:
        """Whether `evalcore export` writes this format when none is named."""
        return True

    def export(self, sweep: "Sweep", folder: Path) -> list[Path]:
        """Write into the folder, and return what was written."""
        raise NotImplementedError

    def presets(self, config: Path) -> dict[str, dict[str, Any]] | None:
        """Vendor presets by name from that tool's config file, or None if it has no such file."""
        return None
