"""Finding the rows in JSON or YAML, which may be wrapped, keyed by id or stored by column."""

from collections.abc import Iterator, Sequence
from typing import Any

from evalcore.errors import Refusal
from evalcore.inputs import limits
from evalcore.inputs.grid import from_grid
from evalcore.inputs.table import Table, choose, plain


def from_values(
    values: list[tuple[int, Any]], source: str, expected: Sequence[str], table: str | None
) -> Table:
    """`values` are a file's top-level values, each with its line."""
    if len(values) != 1:
        return _from_items([(f"line {line}", value) for line, value in values], source, expected)
    data = values[0][1]
    if isinstance(data, dict):
        data = _rows(data, source, expected, table)
    items = data if isinstance(data, list) else [data]
    return _from_items([(f"item {n}", item) for n, item in enumerate(items, 1)], source, expected)


def _from_items(items: list[tuple[str, Any]], source: str, expected: Sequence[str]) -> Table:
    limits.check_rows(len(items), source)
    if items and all(_is_list_of(item, str | None) for _, item in items):
        lines = ((n, [cell or "" for cell in item]) for n, (_, item) in enumerate(items, 1) if any(item))
        return from_grid(lines, source, expected)
    return Table.placed(_records(items, source, expected[0]), source)


def _records(items: list[tuple[str, Any]], source: str, main: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for place, item in items:
        for record in item if _is_list_of(item, dict) else [item]:  # several lists, one after another
            if isinstance(record, list | bool):
                raise Refusal(f"{source}, {place} is neither text nor a mapping of names to values.")
            if isinstance(record, dict) and _is_list_of(record.get("paragraphs"), dict):
                yield from _squad(record, place)
            elif record is not None:
                yield place, record if isinstance(record, dict) else {main: record}


def _squad(article: dict[str, Any], place: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """An article's questions, or the article as it is if it is not in SQuAD's format."""
    if not all(
        paragraph.get("qas") == [] or _is_list_of(paragraph.get("qas"), dict)
        for paragraph in article["paragraphs"]
    ):
        yield place, article
        return
    for number, paragraph in enumerate(article["paragraphs"], 1):
        for question in paragraph["qas"]:
            yield f"{place}, paragraph {number}", question | {"title": article.get("title")}


def _rows(data: dict[str, Any], source: str, expected: Sequence[str], table: str | None) -> list[Any]:
    """The rows in a document that is a mapping."""
    wanted = set(map(plain, expected))
    main = not wanted.isdisjoint(map(plain, data))
    if _is_list_of(data.get("columns"), str) and _is_list_of(data.get("data"), list):  # pandas' "split"
        return [data["columns"], *data["data"]]
    if main and (rows := _by_column(data)):
        return rows
    lists = dict(_lists(data, wanted, ""))
    fitting = [name for name, rows in lists.items() if _holds(rows, wanted)]
    if main and not fitting and not table:  # a single record
        return [data]
    if not table and all(isinstance(row, dict) and _holds([row], wanted, str) for row in data.values()):
        return [row if "id" in map(plain, row) else {"id": key} | row for key, row in data.items()]
    if lists:
        return lists[choose(list(lists), fitting or list(lists), table, source, "list")]
    if sum(key.endswith("?") for key in data) * 2 > len(data):  # each question is a key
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
    if any(isinstance(cell, dict) for cell in first.values()) or (len(data) == 1 and not _numbered(first)):
        return []
    return [{name: cells[key] for name, cells in columns.items()} for key in first]


def _numbered(cells: dict[Any, Any]) -> bool:
    return all(str(key).isdigit() for key in cells)


def _lists(data: dict[str, Any], wanted: set[str], prefix: str) -> Iterator[tuple[str, list[Any]]]:
    """Every list that may be the rows, by its dotted path."""
    for key, value in data.items():
        if _is_list_of(value, dict | None) or (_is_list_of(value, str | dict) and plain(key) in wanted):
            yield prefix + key, value
        elif isinstance(value, dict) and prefix.count(".") < 4:
            yield from _lists(value, wanted, f"{prefix}{key}.")


def _holds(rows: list[Any], wanted: set[str], kind: type = object) -> bool:
    """Whether the first rows have the main column."""
    return any(
        isinstance(row, str) or any(plain(key) in wanted and isinstance(row[key], kind) for key in row or ())
        for row in rows[:20]
    )


def _is_list_of(value: Any, kind: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, kind) for item in value)
