"""Which cells may be chosen and compared. `store/rankings.py` says which are ranked together."""

from collections.abc import Hashable, Sequence

from evalcore.results.cells import CellResults
from evalcore.store.manifest import AXES, Axis

_COMPARED: tuple[Axis, ...] = (*AXES, "filters")


def candidates(cells: Sequence[CellResults]) -> list[CellResults]:
    """The cells that a user might choose. The no-search baseline is one only where no cell searches."""
    searching = [cell for cell in cells if not cell.is_baseline]
    return searching or list(cells)


def differing_axis(a: CellResults, b: CellResults) -> Axis | None:
    """The one axis in which two cells differ, if there is just one and the same judge scored both."""
    if a.grades.judge.scoring_key != b.grades.judge.scoring_key:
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
    return axis, a.grades.judge.scoring_key, *shared


def _variant(cell: CellResults, axis: Axis) -> str:
    return cell.entry.variants.get(axis, "")
