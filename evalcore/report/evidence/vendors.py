"""Which cells go into which zip, and what each is called there."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from evalcore.contracts.options import lookup
from evalcore.results.cells import CellResults
from evalcore.results.grades import Grades

# One preset can be pointed at several companies, such as a model's own search at two providers.
_TELL_COMPANIES_APART = ("backend", "base_url", "command", "model.name")

_GOLD_WAS_IN_THE_HITS = ("misread", "cut_by_budget")

_LONGEST_FILE_NAME = 60
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Setup:
    """A cell under a number. Its label would show how it differs from other vendors' cells."""

    number: int
    cell: CellResults

    @property
    def is_private(self) -> bool:
        return self.cell.entry.private

    @property
    def grades(self) -> Grades | None:
        """The first judge's that grades a trial by itself. A judge of pairs speaks of the other vendor."""
        for grades in self.cell.judges.values():
            if grades.judge.pairing is None:
                return grades
        return None

    @property
    def calls(self) -> pd.DataFrame:
        """All that went to the vendor, also for trials that were done again."""
        return self.cell.calls[self.cell.calls["account"] == "search"]

    def lost_slots(self) -> set[int]:
        """The positions of the planned trials that fell short of full marks."""
        if self.grades is None:
            return set()
        frame = self.grades.frame
        return set(frame.index[frame["score"] < 1])

    def listed_losses(self) -> dict[int, str]:
        """The cause of each loss that the zip shows, by slot. The others would point to the gold."""
        if self.grades is None:
            return {}
        tasks = self.cell.tasks
        causes = {}
        for slot, score, cause in self.grades.frame[["score", "cause"]].query("score < 1").itertuples():
            task = tasks[slot % len(tasks)]
            is_partly_gold = score > 0 and (task.gold or task.urls or task.expected)
            if not is_partly_gold and cause not in _GOLD_WAS_IN_THE_HITS:
                causes[slot] = cause
        return causes


@dataclass(frozen=True)
class Vendor:
    name: str
    file_name: str
    setups: list[Setup]


def vendors_of(cells: Iterable[CellResults]) -> list[Vendor]:
    """A race's cells are taken whole, since a call can fail on a task that the race does not count."""
    groups: dict[tuple[str, str], list[CellResults]] = defaultdict(list)
    for cell in cells:
        if not cell.is_baseline:
            company = [lookup(cell.entry.config["vendor"], option) for option in _TELL_COMPANIES_APART]
            groups[cell.entry.names["vendor"], repr(company)].append(cell.as_planned)

    vendors: list[Vendor] = []
    for (name, _), own_cells in groups.items():
        file_name = _file_name(name, taken={vendor.file_name.lower() for vendor in vendors})
        setups = [Setup(number, cell) for number, cell in enumerate(own_cells, 1)]
        vendors.append(Vendor(name, file_name, setups))
    return vendors


def _file_name(name: str, taken: set[str]) -> str:
    """It is safe on any system, also on one that ignores case."""
    stem = re.sub(r"[^A-Za-z0-9_.-]+", "_", name)[:_LONGEST_FILE_NAME].strip("._-") or "vendor"
    if _WINDOWS_DEVICE.match(stem):
        stem = f"vendor_{stem}"
    file_name = f"{stem}.zip"
    number = 1
    while file_name.lower() in taken:
        number += 1
        file_name = f"{stem}-{number}.zip"
    return file_name
