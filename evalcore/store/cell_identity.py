"""Whether two cells are the same one: in a command, in a command and its folder, or in two folders."""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeAlias

from evalcore.contracts.nested import flatten
from evalcore.store.manifest import AXES, CellEntry

Alike: TypeAlias = Callable[[CellEntry, CellEntry], bool]


def is_same_cell(one: CellEntry, other: CellEntry) -> bool:
    """Whether they agree in every option that can change a result. Tasks, repeats and judges may differ."""
    return one.options == other.options and remove_same_fields(one, other)


def has_same_vendor(one: CellEntry, other: CellEntry) -> bool:
    return one.options["vendor"] == other.options["vendor"] and remove_same_fields(one, other)


def removed_fields(cell: CellEntry) -> list[str]:
    """The request fields that a null in `vendor.params` removes. `options` leaves out every null."""
    params = cell.config["vendor"].get("params")
    if cell.ignores_params or not isinstance(params, dict):
        return []
    return sorted(name for name, value in flatten(params, "params.").items() if value is None)


def remove_same_fields(one: CellEntry, other: CellEntry) -> bool:
    if one.ignores_params or other.ignores_params:  # an entry of format 1 does not say so itself
        return True
    return removed_fields(one) == removed_fields(other)


def has_moved(old: CellEntry, new: CellEntry, questions: Callable[[CellEntry], set[str]]) -> bool:
    """Whether a cell is a stored one whose files have moved, or whose dataset was saved again."""
    if old.filters != new.filters:
        return False
    same_options = all(old.options[axis] == new.options[axis] for axis in AXES if axis != "dataset")
    same_content = old.setup == new.setup and old.budget == new.budget
    if old.names != new.names or not remove_same_fields(old, new) or not (same_options or same_content):
        return False
    before = questions(old)
    now = questions(new)
    return len(before & now) >= min(len(before), len(now)) / 2


def _equal_in(describe: Callable[[CellEntry], Hashable]) -> Alike:
    return lambda one, other: describe(one) == describe(other)


# From the closest likeness to the loosest. A label comes late, since it depends on its folder's other cells.
_LIKENESSES: tuple[Alike, ...] = (
    is_same_cell,
    _equal_in(lambda cell: (cell.setup, cell.tasks, *cell.names.values(), *cell.budget.values())),
    _equal_in(lambda cell: (cell.setup, *cell.names.values(), *cell.budget.values())),
    _equal_in(lambda cell: tuple(cell.variants.values())),
    _equal_in(lambda cell: tuple(cell.names.values())),
    _equal_in(lambda cell: cell.label),
    _equal_in(lambda cell: (cell.names["vendor"], cell.names["dataset"])),
    _equal_in(lambda cell: cell.names["vendor"]),
)


def partners(old: Sequence[CellEntry], new: Sequence[CellEntry]) -> dict[str, str]:
    """To compare two sweeps: the id of the old cell that is most like each new one, by the new one's id.

    Where two are equally alike, there is none. Two sweeps of one cell each are always compared.
    """
    if len(old) == len(new) == 1:
        return {new[0].id: old[0].id}
    found: dict[str, str] = {}
    for alike in _LIKENESSES:
        for cell in new:
            if cell.id in found:
                continue
            candidates = [other for other in old if other.id not in found.values() and alike(other, cell)]
            rivals = [other for other in new if other.id not in found and alike(other, cell)]
            if len(candidates) == 1 and len(rivals) == 1:
                found[cell.id] = candidates[0].id
    return {cell.id: found[cell.id] for cell in new if cell.id in found}
