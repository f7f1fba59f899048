"""Finding the rows in a JSON or YAML document."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from evalcore.errors import Refusal
from evalcore.inputs import grids
from evalcore.inputs.table import (
    Table,
    choose,
    plain_name,
    plain_names,
)


def from_values(
    values: Iterator[tuple[int, Any]],
    source: str,
    expected: Sequence[str],
    table: str | None,
    header: bool | None,
) -> Table:
    """`values` are the top-level values of JSON or YAML, each with its line."""
    head = list(islice(values, 2))
    first = head[0][1] if head else None
    items: Iterable[tuple[str, Any]] = ((f"line {line}", value) for line, value in chain(head, values))
    if len(head) == 1:
        document = _rows_in(first, source, expected, table) if isinstance(first, dict) else first
        rows = document if isinstance(document, list) else [document]
        first = rows[0] if rows else None
        items = ((f"item {number}", row) for number, row in enumerate(rows, 1))
    if _is_list_of(first, str | None):
        items = list(items)
        if all(_is_list_of(item, str | None) for _, item in items):
            lines = grids.numbered([cell or "" for cell in item] for _, item in items)
            return grids.from_grid(lines, source, expected, header)
    return Table.placed(_records(items, source, expected[0]), source)


def _records(
    items: Iterable[tuple[str, Any]], source: str, main: str
) -> Iterator[tuple[str, dict[str, Any]]]:
    for place, item in items:
        for record in item if _is_list_of(item, dict) else [item]:  # several lists may follow one another
            if isinstance(record, list | bool):
                raise Refusal(f"{source}, {place} is neither text nor a mapping of names to values.")
            if _is_squad_article(record):
                for number, paragraph in enumerate(record["paragraphs"], 1):
                    for question in paragraph["qas"]:
                        yield f"{place}, paragraph {number}", question | {"title": record.get("title")}
            elif record is not None:
                yield place, record if isinstance(record, dict) else {main: record}


def _is_squad_article(record: Any) -> bool:
    if not isinstance(record, dict) or not _is_list_of(record.get("paragraphs"), dict):
        return False
    question_lists = [paragraph.get("qas") for paragraph in record["paragraphs"]]
    return all(questions == [] or _is_list_of(questions, dict) for questions in question_lists)


def _rows_in(data: dict[str, Any], source: str, expected: Sequence[str], table: str | None) -> list[Any]:
    """The rows of a document that is a mapping. They may be wrapped, listed by id or stored by column."""
    wanted = plain_names(expected)
    has_main_column = bool(wanted & plain_names(data))
    if _is_list_of(data.get("columns"), str) and _is_list_of(data.get("data"), list):  # pandas' "split"
        return [data["columns"], *data["data"]]
    if has_main_column and (rows := _by_column(data)):
        return rows
    lists = dict(_lists(data, wanted, ""))
    fitting = [name for name, rows in lists.items() if any(_may_be_row(row, wanted) for row in rows[:20])]
    if has_main_column and not fitting and not table:  # a single record
        return [data]
    if not table and all(_is_record(row, wanted) for row in data.values()):
        return [row if "id" in plain_names(row) else {"id": name} | row for name, row in data.items()]
    if lists:
        return lists[choose(list(lists), fitting or list(lists), table, source, "list")]
    if sum(name.endswith("?") for name in data) > len(data) / 2:  # it maps each question to its answer
        return [{expected[0]: question, "answer": answer} for question, answer in data.items()]
    return [data]


def _by_column(data: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows of a mapping from each column's name to its cells, or none if it is not one."""
    columns = {
        name: dict(enumerate(cells)) if isinstance(cells, list) else cells for name, cells in data.items()
    }
    first = next(iter(columns.values()))
    if not all(isinstance(cells, dict) and cells.keys() == first.keys() for cells in columns.values()):
        return []
    if any(isinstance(cell, dict) for cell in first.values()):
        return []
    if len(columns) == 1 and not all(str(index).isdigit() for index in first):
        return []
    return [{name: cells[index] for name, cells in columns.items()} for index in first]


def _lists(data: dict[str, Any], wanted: set[str], prefix: str) -> Iterator[tuple[str, list[Any]]]:
    """Every list that may be the rows, by its dotted path."""
    for name, value in data.items():
        if name == "messages" and _is_list_of(value, dict) and "role" in value[0]:
            continue  # one chat, whose messages are no rows
        if _is_list_of(value, dict | None) or (plain_name(name) in wanted and _is_list_of(value, str | dict)):
            yield f"{prefix}{name}", value
        elif isinstance(value, dict) and prefix.count(".") < 4:
            yield from _lists(value, wanted, f"{prefix}{name}.")


def _may_be_row(item: Any, wanted: set[str]) -> bool:
    return isinstance(item, str) or bool(wanted & plain_names(item or ()))


def _is_record(item: Any, wanted: set[str]) -> bool:
    """Whether it is a mapping with text in the main column."""
    cells = item.items() if isinstance(item, dict) else ()
    return any(plain_name(name) in wanted and isinstance(cell, str) for name, cell in cells)


def _is_list_of(value: Any, kind: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, kind) for item in value)
