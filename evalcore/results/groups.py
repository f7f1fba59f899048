"""Which cells may be ranked together, and which may be compared."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from evalcore.results.cells import CellResults
from evalcore.results.gold import with_same_gold
from evalcore.store.manifest import AXES, Axis

T = TypeVar("T")

_COMPARED: tuple[Axis, ...] = (*AXES, "filters")


def grouped(items: Iterable[T], by: Callable[[T], Hashable]) -> list[list[T]]:
    """The items in groups for which `by` gives the same value, in order of first appearance."""
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(by(item), []).append(item)
    return list(groups.values())


def conditions(cell: CellResults) -> tuple[str, ...]:
    """What cells must share before one table may hold their results."""
    variants = cell.entry.variants
    return variants["dataset"], variants["budget"], variants["solver"], _variant(cell, "filters")


def with_same_conditions_and_judge(cells: Sequence[CellResults]) -> list[list[CellResults]]:
    return grouped(cells, lambda cell: (conditions(cell), cell.grades.judge.key))


def ranking_groups(cells: Sequence[CellResults]) -> list[list[CellResults]]:
    """The cells in groups that differ only in the vendor or, where there is one vendor, in the model."""
    groups: list[list[CellResults]] = []
    for group in with_same_conditions_and_judge(cells):
        vendors = {cell.entry.variants["vendor"] for cell in group}
        if len(vendors) == 1:
            groups.append(group)
        else:
            groups += grouped(group, lambda cell: cell.entry.variants["model"])
    return [part for group in groups for part in with_same_gold(group)]


def candidates(cells: Sequence[CellResults]) -> list[CellResults]:
    """The cells that a user might choose. The no-search baseline is one only where no cell searches."""
    searching = [cell for cell in cells if not cell.is_baseline]
    return searching or list(cells)


def differing_axis(a: CellResults, b: CellResults) -> Axis | None:
    """The one axis in which two cells differ, if there is just one and the same judge scored both."""
    if a.grades.judge.key != b.grades.judge.key:
        return None
    axes = [axis for axis in _COMPARED if _variant(a, axis) != _variant(b, axis)]
    if axes == ["filters"] and a.is_baseline:  # with no search to filter, they share their trials
        return None
    both_use_a_model = a.entry.names["model"] and b.entry.names["model"]
    if not both_use_a_model:
        axes = [axis for axis in axes if axis != "model"]
    return axes[0] if len(axes) == 1 else None


def comparison_family(a: CellResults, b: CellResults, axis: Axis) -> Hashable:
    """Equal for the pairs that answer one question, whose p-values are therefore adjusted together."""
    shared = [_variant(a, other) or _variant(b, other) for other in _COMPARED if other != axis]
    return axis, a.grades.judge.key, *shared


def _variant(cell: CellResults, axis: Axis) -> str:
    return cell.entry.variants.get(axis, "")
