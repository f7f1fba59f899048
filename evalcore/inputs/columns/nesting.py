"""Opening the mappings in a table's cells into columns, such as `input.question` or `metadata.topic`."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from evalcore.errors import Refusal
from evalcore.inputs.columns import names
from evalcore.inputs.columns.cell_contents import embedded
from evalcore.inputs.table import Row, Table, plain_name

_USUAL = names.plain_names(*names.QUESTION, *names.ANSWER)
_USUAL_INSIDE = _USUAL | {"messages"}


def with_mappings_opened(table: Table, chosen: Collection[str]) -> Table:
    """`chosen` are the columns that the user named.

    A mapping that stands for the question or the answer is opened only if something in it has a usual name,
    or is chosen.
    """
    parents = {name.partition(".")[0] for name in chosen if "." in name}
    metadata = next(iter(table.matching("metadata")), None)
    # An export to CSV writes each mapping as JSON.
    spelt_out = {column for column in table.columns if _spells_mappings(table, column, parents, chosen)}
    if metadata:
        spelt_out.add(metadata)
    if not spelt_out and not any(map(_has_mapping, table.rows)):
        return table

    def opened(row: Row) -> dict[str, Any]:
        cells = {}
        for column, cell in row.cells.items():
            value = embedded(cell) if column in spelt_out else cell
            if _should_open(column, value, parents):
                prefix = "metadata" if column == metadata else column
                cells.update({f"{prefix}.{name}": inner for name, inner in value.items()})
            else:
                cells[column] = cell
        return cells

    opened_table = Table.placed(((row.place, opened(row)) for row in table.rows), table.source)
    return replace(opened_table, has_header=table.has_header)


def _has_mapping(row: Row) -> bool:
    return dict in map(type, row.cells.values())


def _should_open(column: str, value: Any, parents: set[str]) -> bool:
    if not isinstance(value, dict):
        return False
    if plain_name(column) not in _USUAL or column in parents:
        return True
    return not _USUAL_INSIDE.isdisjoint(map(plain_name, value))


def _spells_mappings(table: Table, column: str, parents: set[str], chosen: Collection[str]) -> bool:
    """Whether each cell of a question's or an answer's column is text that spells a mapping to open."""
    may_have_role = plain_name(column) in _USUAL or column in parents
    if not may_have_role or column in chosen:
        return False
    filled = [row for row in table.rows if column in row.cells]
    others = [row for row in filled if not _should_open(column, embedded(row.cells[column]), parents)]
    if not filled or len(others) > len(filled) / 2:
        return False
    broken = [row for row in others if _looks_like_json(row.cells[column])]
    if broken:
        raise Refusal(
            f"{table.where(broken[0])}: '{column}' is not valid JSON, as it is in other rows. Correct it, or "
            "name the column in dataset.columns to have its cells read as plain text."
        )
    return not others


def _looks_like_json(cell: Any) -> bool:
    return isinstance(cell, str) and '{"' in cell and not isinstance(embedded(cell), dict)
