"""From a table to tasks: the question, id, gold, inputs and metadata of each row."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from hashlib import sha256
from typing import Any, NamedTuple

from evalcore.contracts.loader import Tasks
from evalcore.contracts.options import Options
from evalcore.errors import Refusal
from evalcore.inputs.answers import check_alternatives, read_answers
from evalcore.inputs.chats import read_chats
from evalcore.inputs.columns import (
    find_answers,
    find_id,
    find_question,
    find_urls,
    holds_links,
    links,
    names_of,
    url_grades,
    with_mappings_opened,
)
from evalcore.inputs.table import Table, embedded, first_few, quoted
from evalcore.inputs.task_filters import mention_filters, read_task_filters
from evalcore.inputs.task_groups import GROUP_COLUMN
from evalcore.records import Task
from evalcore.text import plural

log = logging.getLogger("evalcore")

_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{4}){5,}(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")


class _Roles(NamedTuple):
    question: str
    answers: list[str]
    id: str | None
    urls: list[str]
    group: str | None

    def describe(self) -> str:
        columns = zip(("question", "answer", "id", "URLs", "group"), map(_several, self), strict=True)
        return ", ".join(f"{role} from {quoted(names)}" for role, names in columns if names)


class Columns(Options):
    """Which column holds what. One that is not given is found by its name, and `[]` means none."""

    question: str | None = None
    answer: str | tuple[str, ...] | None = None
    id: str | tuple[()] | None = None
    urls: str | tuple[str, ...] | None = None
    group: str | tuple[()] | None = None  # tasks that share one count once
    separator: str | None = None  # between several accepted answers in one cell; '' if each holds one
    filters: str | dict[str, str] | tuple[()] | None = None  # a column of mappings, or each filter's column
    inputs: str | tuple[str, ...] | None = None  # handed to the solver
    earlier_messages: bool = False  # whether a conversation's are handed to it, as the input `messages`

    omitted_at_default = frozenset({"earlier_messages"})

    def expected(self) -> list[str]:
        """The names that the question's column may have, for `read_table`."""
        if not self.question:
            return names_of("question")
        parent = self.question.partition(".")[0]
        return [self.question, parent]

    def tasks(self, table: Table) -> Sequence[Task]:
        """A task for each row. The columns that have no role become its metadata.

        Whatever can be refused is read here, for every row. The rest waits until a task is asked for.
        """
        if not table.places:
            raise Refusal(f"{table.source} holds no questions. Add a row for each.")
        table = with_mappings_opened(table, [*_several(self.question), *_several(self.answer)])
        roles = self._roles(table)
        table, earlier = read_chats(table, roles.question)
        asking = _rows_with_questions(table, roles)
        table = table.only(asking)
        questions = table.by_column[roles.question]
        _check_readable(table, roles.question, is_chosen=bool(self.question))

        ids = _ids(table, roles)
        answers = {column: read_answers(table, column, self.separator) for column in roles.answers}
        if self.answer is None:
            check_alternatives(table, answers)
        groups = table.texts(roles.group, "group") if roles.group else None
        filters = read_task_filters(table, self.filters) if self.filters else None
        inputs = {name: _input_values(table, name, roles) for name in _several(self.inputs)}
        if self.earlier_messages and any(earlier) and "messages" not in inputs:
            inputs["messages"] = [earlier[position] for position in asking]
        labels = _metadata_labels(table, roles)
        self._describe(table, roles, list(labels))
        _mention_suspect_rows(table, [questions, *inputs.values()], list(answers.values()))

        def task(row: int) -> Task:
            cells = {column: cell for column in labels if (cell := table.by_column[column][row])}
            urls: list[str] = []
            grades: dict[str, float] = {}
            for column in roles.urls:
                if found := links(cell := table.by_column[column][row]):
                    urls += found
                    grades |= url_grades(cell)
                    cells.pop(column, None)
            gold = [answer for column in answers.values() for answer in _several(column[row] or None)]
            optional: dict[str, Any] = {
                "gold": tuple(dict.fromkeys(gold)),
                "urls": tuple(dict.fromkeys(urls)),
                "metadata": {labels[column]: cell for column, cell in cells.items()},
                "group": groups and groups[row],
                "expected": grades and {"url_grades": grades},
                "inputs": {name: values[row] for name, values in inputs.items() if values[row]},
                "filters": filters and filters[row],
            }
            given = {name: value for name, value in optional.items() if value}  # it halves a task's size
            return Task(id=ids[row], question=questions[row], row=row, **given)

        return Tasks(ids, task)

    def _roles(self, table: Table) -> _Roles:
        def named(role: str, given: str | tuple[str, ...]) -> list[str]:
            return [table.require(name, option=f"dataset.columns.{role}") for name in _several(given)]

        question = named("question", self.question)[0] if self.question else find_question(table)
        answers = find_answers(table, question) if self.answer is None else named("answer", self.answer)
        if self.id is None:
            id_column = find_id(table, question, by_layout=not self.question)
        else:
            id_column = named("id", self.id)[0] if self.id else None
        urls = find_urls(table) if self.urls is None else named("urls", self.urls)
        if self.group is None:
            group = table.column(GROUP_COLUMN, option="dataset.columns.group")
        else:
            group = named("group", self.group)[0] if self.group else None
        return _Roles(question, answers, id_column, urls, group)

    def _describe(self, table: Table, roles: _Roles, other_columns: list[str]) -> None:
        """Say how the table was read, and which other columns could have had a role."""
        source = table.source
        holds = plural(len(table.places), "task") + ("" if table.has_header else " and no header")
        log.info("%s: %s, with the %s.", source, holds, roles.describe())
        if not roles.answers:
            log.info("%s has no column of answers. If it does, name it with dataset.columns.answer.", source)
        with_links = [column for column in other_columns if holds_links(table, column)]
        if self.urls is None and not roles.urls and with_links:
            log.info(
                "%s has links in %s. If a column holds the gold sources, name it with dataset.columns.urls.",
                source,
                quoted(with_links),
            )
        if self.group is None and not roles.group and table.matching("group"):
            log.info(
                "%s has a column 'group'. If the tasks of a group should count as one, as several questions "
                "about one page do, add dataset.columns.group=group.",
                source,
            )
        if self.filters is None:
            mention_filters(table)


def _several(given: str | Sequence[str] | None) -> Sequence[str]:
    return (given,) if isinstance(given, str) else given or ()


def _rows_with_questions(table: Table, roles: _Roles) -> list[int]:
    """A blank query in a log needs no question, nor does a note under the table, or an id filled in ahead."""
    questions = table.texts(roles.question, "question")
    skipped = [position for position, question in enumerate(questions) if not question]
    for row in map(table.row, skipped) if roles.answers else ():
        if len(row.cells) > 1 or any(column in row.cells for column in roles.answers):
            raise Refusal(f"{table.where(row)} has nothing in '{roles.question}'. Fill it in or remove it.")
    if not any(questions):
        raise Refusal(f"{table.source} has nothing in '{roles.question}'. Add a question to each row.")
    table.warn(skipped, "skipped {rows} with no question.")
    return [position for position, question in enumerate(questions) if question]


def _check_readable(table: Table, column: str, *, is_chosen: bool) -> None:
    """A column that the user has chosen is asked as it is, unless a canary shows that it is encrypted."""
    questions = table.by_column[column]
    if table.matching("canary") and sum(map(bool, map(_BASE64.fullmatch, questions))) > len(questions) / 2:
        raise Refusal(
            f"{table.source} has a canary, and its questions are encrypted. If it is in BrowseComp's "
            "form, read it with dataset=browsecomp. Otherwise decrypt it first."
        )
    if is_chosen:
        return
    as_it_is = f"To ask each cell as it is, add dataset.columns.question={column}."
    if all(map(_BASE64.fullmatch, questions)):
        raise Refusal(f"{table.source}: '{column}' looks encoded or encrypted. Decode it. {as_it_is}")
    if all(isinstance(embedded(question), dict) for question in questions):
        raise Refusal(
            f"{table.source}: each cell of '{column}' is JSON. To ask one of its fields, add "
            f"dataset.columns.question={column}.FIELD. {as_it_is}"
        )


def _ids(table: Table, roles: _Roles) -> list[str]:
    """A made-up id comes from the question, not the position, so that inserting a row repeats no call."""
    ids = table.texts(roles.id, "id") if roles.id else [""] * len(table.places)
    made_up: dict[str, int] = {}
    for position, question in enumerate(table.by_column[roles.question]):
        if not ids[position]:
            id_ = "q" + sha256(question.encode()).hexdigest()[:8]
            made_up[id_] = count = made_up.get(id_, 0) + 1
            ids[position] = id_ if count == 1 else f"{id_}-{count}"
    if len(set(ids)) < len(ids):
        places = defaultdict(list)
        for id_, place in zip(ids, table.places, strict=True):
            places[id_].append(place)
        shared = [f"{id_!r} ({', '.join(at[:5])})" for id_, at in places.items() if len(at) > 1]
        raise Refusal(
            f"{table.source} has duplicate ids: {first_few(shared, 5)}. Give each row its own, "
            "or have them made up with dataset.columns.id=[]."
        )
    return ids


def _input_values(table: Table, name: str, roles: _Roles) -> list[Any]:
    """Each row's value of an input. A mapping that was opened into columns is put together again."""
    fields = [column for column in table.columns if column.startswith(f"{name}.")]
    columns = fields or [table.require(name, option="dataset.columns.inputs")]
    if set(columns) & set(roles.answers):
        raise Refusal(
            f"'{name}' holds the answers, which a solver may not see. Take it out of dataset.columns.inputs."
        )
    if not fields:
        return table.by_column[columns[0]]
    return [
        {field.removeprefix(f"{name}."): row.cells[field] for field in fields if field in row.cells}
        or row.cells.get(name)
        for row in table.rows
    ]


def _metadata_labels(table: Table, roles: _Roles) -> dict[str, str]:
    """What each remaining column is called in a task's metadata."""
    labels = {}
    for column in table.columns:
        if column not in (roles.question, roles.id, *roles.answers, GROUP_COLUMN):
            short = column.removeprefix("metadata.")
            labels[column] = column if short in table.by_column else short
    return labels


def _mention_suspect_rows(table: Table, asked: list[list[Any]], answers: list[list[Any]]) -> None:
    """`asked` holds the column of questions and those of inputs, and `answers` each column of answers."""
    without_gold = [position for position, row in enumerate(zip(*answers, strict=True)) if not any(row)]
    table.warn(without_gold, "there is no answer in {rows}.")
    times_asked = Counter(asked[0])
    first_to_ask: dict[str, int] = {}
    repeated = [
        position
        for position, row in enumerate(zip(*asked, strict=True))
        if times_asked[row[0]] > 1 and first_to_ask.setdefault(str(row), position) != position
    ]
    table.warn(repeated, "an earlier question is asked again in {rows}.")
