"""Naming a group of cells by what they share."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from evalcore.report.sharing import value_text
from evalcore.report.tables import ReportTable
from evalcore.results.cells import CellResults, index_of
from evalcore.results.sweep import Sweep
from evalcore.settings import Settings
from evalcore.store.manifest import AXES
from evalcore.text import excerpt, plural

_LONGEST_VALUE = 80
_DECIDING_SETTINGS = ("race", "margin", "max_cost_per_1000_usd", "max_latency_ms", "max_task_seconds")
_SAID_ELSEWHERE = ("solver.code", "judge.code", "dataset", "dataset.path", "vendor", "model", "model.name")


def heading(sweep: Sweep, cells: Sequence[CellResults]) -> str:
    """Such as `pricing-q1: 100 questions from mine.csv, 3 repeats, gpt-6-luna, budget.hits=3`."""
    repeats = {cell.entry.repeats for cell in cells}
    models = {_model(cell) for cell in cells} - {""}
    parts = [f"{_size(cells)} from {_source(cells[0])}"]
    if len(repeats) == 1 and max(repeats) > 1:
        parts.append(f"{max(repeats)} repeats")
    if len(models) == 1:
        parts += models
    parts += dict.fromkeys([*_typed(cells), *_own_choices(cells, sweep.cells), *_settings(sweep.settings)])
    return f"{sweep.name}: {', '.join(parts)}"


def with_scope(
    table: ReportTable, covered: Sequence[CellResults], all_cells: Sequence[CellResults]
) -> ReportTable:
    """The table, saying what sets its cells apart if it covers only some."""
    return replace(table, scope=" ".join(_own_choices(covered, all_cells)))


def _size(cells: Sequence[CellResults]) -> str:
    index = index_of([max(cells, key=lambda cell: len(cell.tasks))])
    size = plural(len(index.labels), "question")
    return size if index.group_count == len(index.labels) else f"{size} that count as {index.group_count:,}"


def _source(cell: CellResults) -> str:
    path = cell.entry.overrides.get("dataset.path")
    return PurePath(str(path)).name if path else cell.entry.variants["dataset"]


def _model(cell: CellResults) -> str:
    return str(cell.entry.overrides.get("model.name") or cell.entry.names["model"])


def _typed(cells: Sequence[CellResults]) -> list[str]:
    """The overrides that all the cells have. Those in which they differ are in their labels."""
    first, *others = (cell.entry.overrides for cell in cells)
    shared = {name: value for name, value in first.items() if all(each.get(name) == value for each in others)}
    return [_override(name, value) for name, value in shared.items() if name not in _SAID_ELSEWHERE]


def _settings(settings: Settings) -> list[str]:
    chosen = settings.model_dump(include=set(_DECIDING_SETTINGS), exclude_defaults=True)
    return [_override(name, value) for name, value in chosen.items()]


def _override(name: str, value: object) -> str:
    if isinstance(value, list | tuple):
        text = f"[{','.join(map(value_text, value))}]"
    else:
        text = f"{value:g}" if isinstance(value, float) else value_text(value)
    return f"{name}={excerpt(' '.join(text.split()), _LONGEST_VALUE)}"


def _own_choices(cells: Sequence[CellResults], all_cells: Sequence[CellResults]) -> list[str]:
    shared_by_all = _shared_choices(all_cells)
    return [choice for choice in _shared_choices(cells) if choice not in shared_by_all]


def _shared_choices(cells: Sequence[CellResults]) -> list[str]:
    first, *others = map(_choices, cells)
    return [choice for choice in first if all(choice in other for other in others)]


def _choices(cell: CellResults) -> list[str]:
    """All but a cell's vendor, as a command would choose it."""
    axes = [axis for axis in AXES if axis != "vendor" and cell.entry.names[axis]]
    choices = [f"{axis}={cell.entry.variants[axis]}" for axis in axes]
    choices += [_override(f"filters.{name}", value) for name, value in cell.entry.filters.items()]
    return [*choices, f"judge={cell.judge.label}"]
