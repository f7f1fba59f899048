"""Which cells may be ranked together, and which may be compared."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from evalcore.results.cells import CellResults
from evalcore.store.manifest import AXES, Axis

T = TypeVar("T")


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def conditions(cell: CellResults) -> tuple[str, ...]:
    """What cells must share before one table may hold their results."""
    variants = cell.entry.variants
    return variants["dataset"], variants["budget"], variants["solver"]


def contests(cells: Sequence[CellResults]) -> list[list[CellResults]]:
    """The cells in groups that differ only in the vendor or, where there is one vendor, in the model."""
    found: list[list[CellResults]] = []
    for group in grouped(cells, lambda cell: (conditions(cell), cell.grades.judge.key)):
        one_vendor = len({cell.entry.variants["vendor"] for cell in group}) == 1
        found += [group] if one_vendor else grouped(group, lambda cell: cell.entry.variants["model"])
    return found


def contenders(cells: Sequence[CellResults]) -> list[CellResults]:
    """No search is never something to buy, unless it is all that there is and the models differ."""
    return [cell for cell in cells if not cell.is_baseline] or list(cells)


def differing_axis(a: CellResults, b: CellResults) -> Axis | None:
    """The one axis in which two cells differ, if there is just one and the same judge scored both."""
    both_use_a_model = a.entry.names["model"] and b.entry.names["model"]
    axes = [
        axis
        for axis in AXES
        if a.entry.variants[axis] != b.entry.variants[axis] and (axis != "model" or both_use_a_model)
    ]
    return axes[0] if len(axes) == 1 and a.grades.judge.key == b.grades.judge.key else None


def family(a: CellResults, b: CellResults, axis: Axis) -> Hashable:
    """Equal for the pairs that answer one question, and so are adjusted together."""
    shared = [a.entry.variants[other] or b.entry.variants[other] for other in AXES if other != axis]
    return axis, a.grades.judge.key, *shared
