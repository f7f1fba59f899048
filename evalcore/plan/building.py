"""From drafts to validated cells."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import date

from evalcore.config.expand import Draft
from evalcore.config.overrides import GROUPS, Override
from evalcore.errors import Refusal
from evalcore.identity import digest
from evalcore.plan import checks
from evalcore.plan.cell_builder import CellBuilder
from evalcore.plan.cells import Cell
from evalcore.plan.filters import unhonoured, with_filters_read
from evalcore.plan.selection import Selected
from evalcore.secrets import is_hidden
from evalcore.store.cell_identity import is_same_cell
from evalcore.store.tasks import tasks_text


def build_cells(
    drafts: Sequence[Draft],
    overrides: Sequence[Override] = (),
    *,
    judge_only: bool = False,
    beside: Iterable[Cell] = (),
    start: date | None = None,
) -> list[Cell]:
    """The distinct cells, without their tasks. Drafts that differ only in their judge make one cell.

    With `judge_only`, a cell keeps its stored trials even if a prompt or a corpus has changed since.
    The cells share their plugins with each other, and with those `beside` them. `start` is the day on which
    the sweep began.
    """
    builder = CellBuilder(beside, judge_only=judge_only, start=start)
    cells: list[Cell] = []
    distinct_drafts = []
    stored_ids = {draft.stored.id for draft in drafts if draft.stored}
    for draft in drafts:
        new = builder.build(draft)
        holds_a_secret = is_hidden([new.entry.options, new.entry.judges[0].options])
        for number, cell in enumerate(cells):
            if len({cell.entry.id, new.entry.id} & stored_ids) == 2:  # each has results of its own
                continue
            if holds_a_secret and cell.entry.setup == new.entry.setup:
                checks.refuse(checks.differing_secrets(cell, new))
            if is_same_cell(cell.entry, new.entry):
                if new.entry.judges[0].key not in cell.judges_by_key:
                    cells[number] = _with_judges_of(cell, new)
                    distinct_drafts.append(draft)
                break
        else:
            cells.append(new)
            distinct_drafts.append(draft)
    _check_sweeps(overrides, distinct_drafts)
    checks.refuse(problem for cell in cells for problem in checks.mismatches(cell))
    checks.refuse(problem for cell in cells for problem in unhonoured(cell))
    return cells


def with_tasks(
    cells: Sequence[Cell], tasks_of: Callable[[Cell], Selected], start: date | None = None
) -> list[Cell]:
    """The cells with their tasks. `tasks_of` is asked once for all the cells that share a selection."""
    first_with: dict[str, Cell] = {}
    loaded = []
    for cell in cells:
        source = digest(cell.entry.options["dataset"], cell.entry.selection, cell.entry.tasks)
        if source not in first_with:
            selected = tasks_of(cell)
            tasks = [with_filters_read(task, start) for task in selected.tasks]
            file_name, _ = tasks_text(tasks)
            first_with[source] = replace(cell, tasks=tasks).with_entry(
                tasks=file_name, dataset_tasks=selected.out_of
            )
        first = first_with[source]
        checks.refuse(checks.without_gold(cell.loader.name, first.tasks, cell.judges))
        about_tasks = {"tasks": first.entry.tasks, "dataset_tasks": first.entry.dataset_tasks}
        loaded.append(replace(cell, tasks=first.tasks).with_entry(**about_tasks))
    checks.refuse(problem for cell in loaded for problem in unhonoured(cell))
    return loaded


def _with_judges_of(cell: Cell, other: Cell) -> Cell:
    return replace(
        cell.with_entry(judges=cell.entry.judges + other.entry.judges),
        judges_by_key=cell.judges_by_key | other.judges_by_key,
    )


def _check_sweeps(overrides: Sequence[Override], distinct_drafts: list[Draft]) -> None:
    for override in overrides:
        option = override.option
        if option in GROUPS or len({repr(value) for value in override.values}) < 2:
            continue
        used = {repr(draft.overrides[option]) for draft in distinct_drafts if option in draft.overrides}
        if len(used) < 2:
            raise Refusal(f"Sweeping '{option}' would change no result here. Give it one value.")
