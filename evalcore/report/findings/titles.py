"""Naming a group of cells by what they share."""

from collections.abc import Sequence
from dataclasses import replace

from evalcore.report.tables import ReportTable
from evalcore.results.cells import CellResults
from evalcore.store.manifest import AXES
from evalcore.text import excerpt, plural

_LONGEST_FILTER = 80


def leaderboard_title(cells: Sequence[CellResults]) -> str:
    """Such as `100 tasks: dataset=simpleqa judge=exact`."""
    parts = [_shared_size(cells), " ".join(_shared_choices(cells))]
    return ": ".join(part for part in parts if part) or "Other cells"


def with_scope(
    table: ReportTable, covered: Sequence[CellResults], all_cells: Sequence[CellResults]
) -> ReportTable:
    """The table, saying what sets its cells apart if it covers only some."""
    shared_by_all = _shared_choices(all_cells)
    own = [choice for choice in _shared_choices(covered) if choice not in shared_by_all]
    return replace(table, scope=" ".join(own))


def _shared_size(cells: Sequence[CellResults]) -> str:
    sizes = {(len(cell.tasks), cell.index.group_count, cell.entry.repeats) for cell in cells}
    if len(sizes) > 1:
        return ""
    tasks, groups, repeats = sizes.pop()
    size = plural(tasks, "task")
    if groups < tasks:
        size += f" that count as {groups:,}"
    if repeats > 1:
        size += f" × {repeats} repeats"
    return size


def _shared_choices(cells: Sequence[CellResults]) -> list[str]:
    shared = _choices(cells[0])
    for cell in cells[1:]:
        choices = _choices(cell)
        shared = [choice for choice in shared if choice in choices]
    return shared


def _choices(cell: CellResults) -> list[str]:
    """All but a cell's vendor, as a command would choose it."""
    axes = [axis for axis in AXES if axis != "vendor" and cell.entry.names[axis]]
    choices = [f"{axis}={cell.entry.variants[axis]}" for axis in axes]
    for name, value in cell.entry.filters.items():
        text = f"[{','.join(value)}]" if isinstance(value, list) else value
        choices.append(f"filters.{name}={excerpt(text, _LONGEST_FILTER)}")
    return [*choices, f"judge={cell.judge.label}"]
