"""The filters that a table gives each of its tasks.

They are read only when they are named. Filters are in a trial's key, so finding them by name would make a
file that has always had such a column pay for its trials again.
"""

import logging
from collections.abc import Mapping
from typing import Any

from evalcore.contracts.filters import Filters
from evalcore.errors import Refusal, suggest
from evalcore.inputs.table import Row, Table, embedded, plain_name

log = logging.getLogger("evalcore")

_OPTION = "dataset.columns.filters"


def read_task_filters(table: Table, chosen: str | Mapping[str, str]) -> list[dict[str, Any]]:
    """Each row's filters. `chosen` is a column of mappings, or the column of each filter."""
    if not isinstance(chosen, str):
        columns = {_known(name): table.require(chosen[name], option=f"{_OPTION}.{name}") for name in chosen}
        return [_filters_in(row, columns) for row in table.rows]

    opened = _columns_under(table, chosen)
    whole = chosen if opened else table.require(chosen, option=_OPTION)
    return [_mapping_in(table, row, whole) | _filters_in(row, opened) for row in table.rows]


def mention_filters(table: Table) -> None:
    if table.matching("filters") or _columns_under(table, "filters"):
        log.warning(
            f"{table.source} has `filters`, which restrict no search unless you add {_OPTION}=filters. "
            f"{_OPTION}=[] silences this."
        )


def _columns_under(table: Table, parent: str) -> dict[str, str]:
    """By filter, the columns such as `filters.since` or `Filters Since`. A misspelt one is refused later."""
    by_plain_name = {plain_name(f"{parent}.{name}"): name for name in Filters.model_fields}
    columns = {}
    for column in table.columns:
        before, dot, after = column.rpartition(".")
        if plain_name(column) in by_plain_name:
            columns[by_plain_name[plain_name(column)]] = column
        elif dot and plain_name(before) == plain_name(parent):
            columns[after] = column
    return columns


def _known(name: str) -> str:
    if name not in Filters.model_fields:
        raise Refusal(f"{_OPTION}.{name} names no filter. {suggest(name, list(Filters.model_fields))}")
    return name


def _filters_in(row: Row, columns: Mapping[str, str]) -> dict[str, Any]:
    return {name: embedded(row.cells[column]) for name, column in columns.items() if column in row.cells}


def _mapping_in(table: Table, row: Row, column: str) -> dict[str, Any]:
    """An export to CSV writes a mapping as JSON."""
    value = embedded(row.cells.get(column, {}))
    if not isinstance(value, dict):
        raise Refusal(
            f"{table.where(row)}: '{column}' is not a mapping of filters. If the column holds one filter, "
            f"say which, as in {_OPTION}.include_domains={column}."
        )
    return value
