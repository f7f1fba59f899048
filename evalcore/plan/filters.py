"""The filters of a cell and of its tasks: read, fixed to dates, and checked against the vendor."""

from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any

from evalcore import registry
from evalcore.config.setups import Setup, asked, members
from evalcore.contracts.backend import Backend
from evalcore.contracts.filters import NO_FILTERS, Filters, read_since
from evalcore.dates import today
from evalcore.errors import Refusal
from evalcore.identity import digest
from evalcore.plan.cells import Cell
from evalcore.records import Task

_NO_DOMAIN_LEFT = "no domain is left to search"
_FIX = "Leave out the vendor or the filter; `evalcore list` shows what each takes."


def read_filters(config: Any, start: date | None = None) -> Filters:
    """A span is counted back from `start`, the day on which the sweep began."""
    if not config:
        return NO_FILTERS
    if not isinstance(config, Mapping):
        raise Refusal("`filters` has no presets. Set its options, such as filters.since=30d.")
    filters = registry.validate(Filters, config, "filters")
    filters = filters.model_copy(update={"since": read_since(config.get("since"), start or today())})
    if filters.since and filters.since > today():
        raise Refusal(f"filters.since={filters.since} is in the future, so nothing could be found.")
    possible = filters.narrowed(NO_FILTERS)
    if possible is None:
        raise Refusal(f"filters.exclude_domains covers all of filters.include_domains, so {_NO_DOMAIN_LEFT}.")
    return possible


def with_filters_read(task: Task, start: date | None) -> Task:
    """The task with its own filters in the one spelling that a key may hold."""
    if not task.filters:
        return task
    try:
        return task.model_copy(update={"filters": read_filters(task.filters, start).given()})
    except Refusal as refusal:
        raise Refusal(f"In the task '{task.id}': {refusal}") from refusal


def filters_for(cell: Cell, task: Task) -> Filters:
    """The cell's filters, narrowed by the task's."""
    if not task.filters:
        return cell.filters
    narrowed = cell.filters.narrowed(Filters(**task.filters))
    if narrowed is None:
        raise Refusal(
            f"Between the sweep's filters and those of the task '{task.id}', {_NO_DOMAIN_LEFT}. "
            "Widen either, or leave the task out."
        )
    return narrowed


def field_digests(backend: Backend) -> dict[str, str]:
    """By filter, a digest of how the vendor is sent it."""
    if isinstance(backend, Setup):
        digests = [field_digests(member) for member in members(backend)]
        return {name: digest([each.get(name) for each in digests])[:12] for one in digests for name in one}
    fields = backend.filter_fields.model_dump(mode="json", exclude_defaults=True)
    return {name: digest(fields[name])[:12] for name in backend.filter_fields.names()}


def unhonoured(cell: Cell) -> Iterator[str]:
    """A line for each filter that the vendor cannot honour: the cell's, and its tasks' once it has them."""
    if cell.entry.judge_only or cell.entry.baseline:
        return
    for name, reason in _problems(cell, cell.filters):
        yield f"{cell.backend.name} cannot honour filters.{name}: {reason}. {_FIX}"

    first_task_with = {repr(task.filters): task for task in reversed(cell.tasks) if task.filters}
    told = set()
    for task in sorted(first_task_with.values(), key=lambda task: task.row):
        for name, reason in _problems(cell, filters_for(cell, task)):
            if name not in told:
                told.add(name)
                yield f"{cell.backend.name} cannot honour `{name}` in the task '{task.id}': {reason}. {_FIX}"


def _problems(cell: Cell, filters: Filters) -> Iterator[tuple[str, str]]:
    abilities = cell.backend.abilities()
    kinds = cell.solver.needs(abilities, cell.budget) & abilities & {"search", "answer"}
    calls = [(kind, backend) for kind in sorted(kinds) for backend, _ in asked(cell.backend, kind)]
    for kind, backend in calls:
        _, problems = backend.filter_fields.sendable(kind, filters, backend.params)
        for name, reason in problems.items():
            # Hits can be dropped here, but not what a vendor has read to write its answer.
            if (kind, name) != ("search", "exclude_domains"):
                yield name, reason
