"""A zip for each vendor's support desk: its failed calls and lost tasks."""

from pathlib import Path
from typing import TYPE_CHECKING

from evalcore.report.exporter import Exporter

if TYPE_CHECKING:
    from evalcore.results.sweep import Sweep


class Evidence(Exporter):
    for_outsiders = True

    def export(self, sweep: "Sweep", folder: Path) -> list[Path]:
        from evalcore.report.evidence.archive import write_archives  # only now, since it loads pandas

        return write_archives(sweep, folder)
