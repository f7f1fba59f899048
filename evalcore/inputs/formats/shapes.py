"""Finding the rows in JSON or YAML, which may be wrapped, listed by id or stored by column."""

from collections.abc import Iterator, Sequence
from typing import Any

from evalcore.errors import Refusal
from evalcore.inputs import limits
from evalcore.inputs.formats.grid import from_grid
from evalcore.inputs.formats.headers import Line
from evalcore.inputs.table import Table, choose, plain_name


def from_values(
    values: list[tuple[int, Any]],
    source: str,
    expected: Sequence[str],
    table: str | None,
    has_header: bool | None,
) -> Table:
    """`values` are a file's top-level values, each with its line."""
    if len(values) == 1:
        _, document = values[0]
        if isinstance(document, dict):
            document = _rows(document, source, expected, table)
        rows = document if isinstance(document, list) else [document]
        items = [(f"item {number}", row) for number, row in enumerate(rows, 1)]
    else:
        items = [(f"line {line}", value) for line, value in values]
    limits.check_rows(len(items), source)
    if items and all(_is_list_of(item, str | None) for _, item in items):
        return from_grid(_lines(items), source, expected, has_header)
    return Table.placed(_records(items, source, expected[0]), source)


def _lines(items: list[tuple[str, Any]]) -> Iterator[Line]:
    for number, (_, item) in enumerate(items, 1):
        cells = [cell or "" for cell in item]
        if any(map(str.strip, cells)):
            yield Line(number, cells)


def _records(items: list[tuple[str, Any]], source: str, main: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for place, item in items:
        records = item if _is_list_of(item, dict) else [item]  # several lists may follow one another
        for record in records:
            if isinstance(record, list | bool):
                raise Refusal(f"{source}, {place} is neither text nor a mapping of names to values.")
            if record is None:
                continue
            if not isinstance(record, dict):
                yield place, {main: record}
            elif _is_squad_article(record):
                yield from _squad_questions(record, place)
            else:
                yield place, record


def _is_squad_article(record: dict[str, Any]) -> bool:
    if not _is_list_of(record.get("paragraphs"), dict):
        return False
    question_lists = [paragraph.get("qas") for paragraph in record["paragraphs"]]
    return all(questions == [] or _is_list_of(questions, dict) for questions in question_lists)


def _squad_questions(article: dict[str, Any], place: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for number, paragraph in enumerate(article["paragraphs"], 1):
        for question in paragraph["qas"]:
            yield f"{place}, paragraph {number}", question | {"title": article.get("title")}


def _rows(data: dict[str, Any], source: str, expected: Sequence[str], table: str | None) -> list[Any]:
    """The rows in a document that is a mapping."""
    wanted = set(map(plain_name, expected))
    has_main_column = not wanted.isdisjoint(map(plain_name, data))
    if _is_list_of(data.get("columns"), str) and _is_list_of(data.get("data"), list):  # pandas' "split"
        return [data["columns"], *data["data"]]
    rows_by_column = _by_column(data) if has_main_column else []
    if rows_by_column:
        return rows_by_column
    lists = dict(_lists(data, wanted, ""))
    fitting = [name for name, rows in lists.items() if _have_main_column(rows, wanted)]
    if has_main_column and not fitting and not table:  # a single record
        return [data]
    if not table and all(_is_record(row, wanted) for row in data.values()):
        return [_with_id(row, name) for name, row in data.items()]
    if lists:
        chosen = choose(list(lists), fitting or list(lists), table, source, "list")
        return lists[chosen]
    questions = [name for name in data if name.endswith("?")]
    if len(questions) > len(data) / 2:  # it maps each question to its answer
        return [{expected[0]: question, "answer": answer} for question, answer in data.items()]
    return [data]


def _by_column(data: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows of a mapping from each column's name to its cells, or none if it is not one."""
    columns = {}
    for name, cells in data.items():
        columns[name] = dict(enumerate(cells)) if isinstance(cells, list) else cells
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
        is_main_column = plain_name(name) in wanted and _is_list_of(value, str | dict)
        if is_main_column or _is_list_of(value, dict | None):
            yield prefix + name, value
        elif isinstance(value, dict) and prefix.count(".") < 4:
            yield from _lists(value, wanted, f"{prefix}{name}.")


def _have_main_column(rows: list[Any], wanted: set[str]) -> bool:
    first_rows = [row for row in rows[:20] if row is not None]
    return any(isinstance(row, str) or not wanted.isdisjoint(map(plain_name, row)) for row in first_rows)


def _is_record(row: Any, wanted: set[str]) -> bool:
    """Whether it is a mapping with text in the main column."""
    if not isinstance(row, dict):
        return False
    return any(plain_name(name) in wanted and isinstance(cell, str) for name, cell in row.items())


def _with_id(row: dict[str, Any], name: str) -> dict[str, Any]:
    return row if "id" in map(plain_name, row) else {"id": name} | row


def _is_list_of(value: Any, kind: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, kind) for item in value)
