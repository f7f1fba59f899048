"""Exporters write a sweep in another tool's formats."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from evalcore.contracts.options import Plugin

if TYPE_CHECKING:  # listing the exporters must not load pandas
    from evalcore.results.sweep import Sweep


class Exporter(Plugin):
    """Another tool's formats."""

    for_outsiders: ClassVar[bool] = False
    """Its files leave the user's team. It runs only when named, and must not follow `share_private`."""

    def suits(self, sweep: "Sweep") -> bool:
        """Whether `evalcore export` writes this format when none is named."""
        return True

    def export(self, sweep: "Sweep", folder: Path) -> list[Path]:
        """Write into the folder, and return what was written."""
        raise NotImplementedError

    def presets(self, config: Path) -> dict[str, dict[str, Any]] | None:
        """Vendor presets by name from that tool's config file, or None if it has no such file."""
        return None
