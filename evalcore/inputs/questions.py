"""From a table to tasks: reading the question, the accepted answers, the id and the filters of each row."""

import logging
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any, NamedTuple

from evalcore.contracts.filters import Filters
from evalcore.contracts.options import Options
from evalcore.errors import Refusal, suggest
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
from evalcore.inputs.table import Row, Table, as_text, embedded, first_few, plain_name, quoted
from evalcore.inputs.task_groups import GROUP_COLUMN
from evalcore.records import Task
from evalcore.text import plural

log = logging.getLogger("evalcore")

_USER_ROLES = ("user", "human")
_INSTRUCTION_ROLES = ("system", "developer")
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{4}){5,}(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")
_PLURAL_NAMES = ("answers", "aliases", "targets", "truths")
_LIST_OF_TEXTS = re.compile(r"""\[\s*(?:\[\s*)?["']""")
# promptfoo writes a check before the value, as in `contains: Lisbon`. A bare value must be equalled.
_PROMPTFOO_COLUMN = "__expected"
_PROMPTFOO_CHECK = re.compile(
    r"(?P<check>(?:not-)?(?:i?contains|is|equals|starts-with|regex|similar|factuality|llm|model-graded|grade"
    r"|g-eval|javascript|fn|eval|python|file|webhook|answer|context|rouge|bleu|levenshtein|perplexity|latency"
    r"|cost|classifier|moderation)(?:-[a-z-]+)?)(?:\([\d.]+\))?(?::\s*(?P<value>.*)|(?<=json|-sql|-xml|html))",
    re.DOTALL,
)
_CHECKS_OF_ONE_ANSWER = ("equals", "contains", "icontains", "starts-with", "similar", "factuality")
_CHECKS_OF_ANY_ANSWER = ("contains-any", "icontains-any")
_EARLIER = "\0earlier"  # where a row keeps its conversation's earlier messages; no column has such a name
_FILTERS = "dataset.columns.filters"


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
    separator: str | None = None  # between several accepted answers in one cell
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

    def tasks(self, table: Table) -> list[Task]:
        """A task for each row. The columns that have no role become its metadata."""
        if not table.rows:
            raise Refusal(f"{table.source} holds no questions. Add a row for each.")
        table = with_mappings_opened(table, [*_several(self.question), *_several(self.answer)])
        roles = self._roles(table)
        rows = _rows_with_questions(table, roles)
        ids = _ids(table, rows, roles)
        golds = _golds(table, rows, roles, self.separator)
        labels = _metadata_labels(table, roles)
        tasks = [
            _task(table, row, id_, gold, roles, labels)
            for row, id_, gold in zip(rows, ids, golds, strict=True)
        ]
        for number, filters in enumerate(_task_filters(table, rows, self.filters)):
            if filters:
                tasks[number] = tasks[number].model_copy(update={"filters": filters})
        for number, inputs in enumerate(self._inputs(table, rows, roles)):
            if inputs:
                tasks[number] = tasks[number].model_copy(update={"inputs": inputs})
        _describe(table, rows, tasks, roles)
        if self.urls is None and not roles.urls:
            _mention_links(table, list(labels))
        if self.group is None and not roles.group and table.matching("group"):
            log.info(
                "%s has a column 'group'. If the tasks of a group should count as one, as several questions "
                "about one page do, add dataset.columns.group=group.",
                table.source,
            )
        return tasks

    def _inputs(self, table: Table, rows: list[Row], roles: _Roles) -> list[dict[str, Any]]:
        inputs: list[dict[str, Any]] = [{} for _ in rows]
        for name in _several(self.inputs):
            for given, value in zip(inputs, _input_values(table, rows, name, roles), strict=True):
                if value:
                    given[name] = value
        for row, given in zip(rows, inputs, strict=True):
            if self.earlier_messages and row.cells.get(_EARLIER):
                given.setdefault("messages", row.cells[_EARLIER])
        return inputs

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


def _several(given: str | Sequence[str] | None) -> Sequence[str]:
    return (given,) if isinstance(given, str) else given or ()


def _warn(table: Table, rows: list[Row], message: str) -> None:
    """If there are any such rows, say so. `{rows}` in the message is where the first few are."""
    if rows:
        log.warning(
            "%s: %s", table.source, message.replace("{rows}", first_few([row.place for row in rows], 3))
        )


def _ids(table: Table, rows: list[Row], roles: _Roles) -> list[str]:
    """A made-up id comes from the question, not the position, so that inserting a row repeats no call."""
    places: dict[str, list[str]] = {}
    made_up: Counter[str] = Counter()
    for row in rows:
        id_ = row.cells.get(roles.id or "")
        if id_ is None:
            id_ = "q" + sha256(row.cells[roles.question].encode()).hexdigest()[:8]
            made_up[id_] += 1
            if made_up[id_] > 1:
                id_ = f"{id_}-{made_up[id_]}"
        elif not isinstance(id_, str):
            raise _not_text(table, row, str(roles.id), "id")
        places.setdefault(id_, []).append(row.place)
    if len(places) < len(rows):
        shared = [f"{id_!r} ({', '.join(at[:5])})" for id_, at in places.items() if len(at) > 1]
        raise Refusal(
            f"{table.source} has duplicate ids: {first_few(shared, 5)}. Give each row its own, "
            "or have them made up with dataset.columns.id=[]."
        )
    return list(places)


def _golds(table: Table, rows: list[Row], roles: _Roles, separator: str | None) -> list[list[str]]:
    """Each row's accepted answers, from all the columns that hold some."""
    golds: list[list[str]] = [[] for _ in rows]
    for column in roles.answers:
        for gold, answers in zip(golds, _read_answers(table, rows, column, separator), strict=True):
            gold += [answer for answer in answers if answer]
    return golds


def _input_values(table: Table, rows: list[Row], name: str, roles: _Roles) -> list[Any]:
    """Each row's value of an input. A mapping that was opened into columns is put together again."""
    fields = [column for column in table.columns if column.startswith(f"{name}.")]
    columns = fields or [table.require(name, option="dataset.columns.inputs")]
    if set(columns) & set(roles.answers):
        raise Refusal(
            f"'{name}' holds the answers, which a solver may not see. Take it out of dataset.columns.inputs."
        )
    if not fields:
        return [row.cells.get(columns[0]) for row in rows]
    return [
        {field.removeprefix(f"{name}."): row.cells[field] for field in fields if field in row.cells}
        or row.cells.get(name)
        for row in rows
    ]


def _metadata_labels(table: Table, roles: _Roles) -> dict[str, str]:
    """What each remaining column is called in a task's metadata."""
    labels = {}
    for column in table.columns:
        if column not in (roles.question, roles.id, *roles.answers, GROUP_COLUMN):
            short = column.removeprefix("metadata.")
            labels[column] = column if short in table.columns else short
    return labels


def _task(table: Table, row: Row, id_: str, gold: list[str], roles: _Roles, labels: dict[str, str]) -> Task:
    metadata = {labels[column]: cell for column, cell in row.cells.items() if column in labels}
    urls: list[str] = []
    grades: dict[str, float] = {}
    for column in roles.urls:
        if found := links(row.cells.get(column, "")):
            urls += found
            grades |= url_grades(row.cells[column])
            metadata.pop(labels.get(column, ""), None)
    group = row.cells.get(roles.group or "", "")
    if not isinstance(group, str):
        raise _not_text(table, row, str(roles.group), "group")
    return Task(
        id=id_,
        question=row.cells[roles.question],
        gold=tuple(dict.fromkeys(gold)),
        urls=tuple(dict.fromkeys(urls)),
        metadata=metadata,
        group=group,
        expected={"url_grades": grades} if grades else {},
        inputs={},  # given, because copying a default takes longer than all the rest
        budget={},
        filters={},
    )


def _describe(table: Table, rows: list[Row], tasks: list[Task], roles: _Roles) -> None:
    """Say how the table was read, and what in it is suspect."""
    source = table.source
    log.info("%s: %s, with the %s.", source, plural(len(tasks), "task"), roles.describe())
    if not table.has_header:
        log.warning(
            "%s was read as having no header, with the %s. If that is wrong, add dataset.header=true, or "
            "choose with options such as \"dataset.columns.answer='column 2'\".",
            source,
            roles.describe(),
        )
    if roles.answers:
        without_gold = [row for row, task in zip(rows, tasks, strict=True) if not task.gold]
        _warn(table, without_gold, "there is no answer in {rows}.")
    else:
        log.info("%s has no column of answers. If it does, name it with dataset.columns.answer.", source)
    first_to_ask: dict[tuple[str, str], Row] = {}
    repeated = [
        row
        for row, task in zip(rows, tasks, strict=True)
        if first_to_ask.setdefault((task.question, str(task.inputs)), row) is not row
    ]
    _warn(table, repeated, "an earlier question is asked again in {rows}.")


def _mention_links(table: Table, other_columns: list[str]) -> None:
    with_links = [column for column in other_columns if holds_links(table, column)]
    if with_links:
        log.info(
            "%s has links in %s. If they are the gold sources, name the column with dataset.columns.urls.",
            table.source,
            quoted(with_links),
        )


def _rows_with_questions(table: Table, roles: _Roles) -> list[Row]:
    """The rows that ask something, each with its question as text."""
    column = roles.question
    rows = []
    skipped = []
    for row in _with_chats_read(table, column):
        question = row.cells.get(column)
        if question and isinstance(question, str):
            rows.append(row)
        elif question:
            raise _not_text(table, row, column, "question")
        elif _needs_a_question(row, roles):
            raise Refusal(f"{table.where(row)} has nothing in '{column}'. Fill it in or remove it.")
        else:
            skipped.append(row)
    if not rows:
        raise Refusal(f"{table.source} has nothing in '{column}'. Add a question to each row.")
    _warn(table, skipped, "skipped {rows} with no question.")
    _check_readable(table, column, [row.cells[column] for row in rows])
    return rows


def _not_text(table: Table, row: Row, column: str, role: str) -> Refusal:
    cell = row.cells[column]
    inner = f"{column}.{next(iter(cell))}" if isinstance(cell, dict) else "NAME"
    return Refusal(
        f"{table.where(row)}: '{column}' is not text. Put it in quotes, or choose another column with "
        f"dataset.columns.{role}={inner}."
    )


def _needs_a_question(row: Row, roles: _Roles) -> bool:
    """A blank query in a log needs none, nor does a note under the table, or an id filled in ahead."""
    if not roles.answers:
        return False
    return len(row.cells) > 1 or any(column in row.cells for column in roles.answers)


def _with_chats_read(table: Table, column: str) -> list[Row]:
    """The rows, with the user's last message in place of each list of messages."""
    rows = []
    shortened = []
    for row in table.rows:
        messages = embedded(row.cells.get(column))
        if not _is_chat(messages):
            rows.append(row)
            continue
        messages = as_text(messages, table.where(row))
        from_user = [place for place, message in enumerate(messages) if _role(message) in _USER_ROLES]
        parts = _parts(messages[from_user[-1]]["content"]) if from_user else []
        texts = [part for part in parts if isinstance(part, str)]
        turns = [message for message in messages if _role(message) not in _INSTRUCTION_ROLES]
        if len(turns) > 1 or len(texts) < len(parts):
            shortened.append(row)
        cells = row.cells | {column: "\n".join(texts).strip()}
        if from_user and from_user[-1] > 0:  # what follows the question may be its answer
            cells[_EARLIER] = messages[: from_user[-1]]
        rows.append(Row(row.place, cells))
    _warn(
        table,
        shortened,
        "asking only the user's last text leaves something out in {rows}. Only an agent of your own can "
        "read earlier messages.",
    )
    return rows


def _is_chat(cell: Any) -> bool:
    if not isinstance(cell, list) or not cell:
        return False
    return all(isinstance(message, dict) and {"role", "content"} <= message.keys() for message in cell)


def _role(message: dict[str, Any]) -> str:
    return str(message["role"]).lower()


def _parts(content: Any) -> list[Any]:
    """A message's parts: text as it is, and others, such as images, as mappings."""
    items = content if isinstance(content, list) else [content]
    return [item["text"] if isinstance(item, dict) and item.get("text") else item for item in items]


def _check_readable(table: Table, column: str, questions: list[str]) -> None:
    encoded = [question for question in questions if _BASE64.fullmatch(question)]
    if table.matching("canary") and len(encoded) > len(questions) / 2:
        raise Refusal(
            f"{table.source} has a canary, and its questions are encrypted. If it is in BrowseComp's "
            "form, read it with dataset=browsecomp. Otherwise decrypt it first."
        )
    if len(encoded) == len(questions):
        log.warning("%s: '%s' looks encoded or encrypted, and is asked as it is.", table.source, column)
    elif all(isinstance(embedded(question), dict) for question in questions):
        log.warning(
            f"{table.source}: each cell of '{column}' is JSON, and is asked as it is. To ask one of its "
            f"fields, add dataset.columns.question={column}.FIELD."
        )


def _read_answers(table: Table, rows: list[Row], column: str, separator: str | None) -> list[list[str]]:
    """For each row, the accepted answers in one column. Any one item of a list is enough."""
    if column.startswith(_PROMPTFOO_COLUMN):
        return _from_promptfoo(table, rows, column, separator)
    # Text is split into several answers only where the column says so: `a|b` may well be the answer.
    is_plural = plain_name(column).endswith(_PLURAL_NAMES)
    texts = [cell for cell in table.cells(column) if isinstance(cell, str)]
    spells_lists = _spells_lists(table, column, texts, is_plural=is_plural)
    if not separator and not spells_lists:
        _mention_separators(table, column, texts, ";" if is_plural else "|;")
    if not separator and is_plural:
        separator = "|"

    answers = []
    nested = []
    for row in rows:
        cell = row.cells.get(column, "")
        if is_plural or spells_lists:
            cell = _spelt_out(cell, table.where(row))
        if isinstance(cell, list) and len(cell) > 1 and list in map(type, cell):  # spellings of each part
            nested.append(row)
        try:
            answers.append(_answers(cell, separator))
        except ValueError:
            raise _not_text(table, row, column, "answer") from None
    _warn(
        table,
        nested,
        f"'{column}' has lists within a list in {{rows}}. They were read as alternatives, so any one item "
        "earns the point. If every part is needed, write each as one item and use judge=parts.",
    )
    return answers


def _answers(cell: Any, separator: str | None = None) -> list[str]:
    """Raises `ValueError` for a mapping that is in no known form."""
    if isinstance(cell, str):
        return [part.strip() for part in cell.split(separator)] if separator else [cell]
    items = cell if isinstance(cell, list) else _answer_fields(cell)
    if isinstance(cell, dict) and not items:
        raise ValueError("not an answer")
    return [answer for item in items for answer in _answers(item)]


def _answer_fields(mapping: dict[str, Any]) -> list[Any]:
    """SQuAD's `text`, or TriviaQA's `value` and `aliases`."""
    if "text" in mapping:
        return [mapping["text"]]
    fields = {plain_name(name): value for name, value in mapping.items()}
    if "aliases" in fields:
        return [fields.get("value", ""), fields["aliases"]]
    return []


def _spells_lists(table: Table, column: str, texts: list[str], *, is_plural: bool) -> bool:
    """Whether the cells are lists written as text. In a column of plain answers, one may look like a list."""
    lists = [text for text in texts if _LIST_OF_TEXTS.match(text) and isinstance(embedded(text), list)]
    mappings = [text for text in texts if _is_answer_mapping(embedded(text))]
    if not lists and not mappings:
        return False
    empty = texts.count("[]")
    if len(lists) + len(mappings) + empty > len(texts) / 2:
        log.info("%s: the cells of '%s' were read as lists of accepted answers.", table.source, column)
        return True
    if not is_plural:
        log.warning(
            f"{table.source}: a few cells of '{column}' look like lists, and each was read as one answer. "
            "To read them as lists, name the column 'answers'."
        )
    return False


def _is_answer_mapping(value: Any) -> bool:
    """A mapping with a list of answers in it. Any other JSON may itself be the answer."""
    return isinstance(value, dict) and any(isinstance(field, list) for field in _answer_fields(value))


def _spelt_out(cell: Any, where: str) -> Any:
    value = embedded(cell)
    if isinstance(value, list) or _is_answer_mapping(value):
        return as_text(value, where)
    return cell


def _mention_separators(table: Table, column: str, texts: list[str], marks: str) -> None:
    for mark in marks:
        with_mark = [text for text in texts if mark in text]
        if len(with_mark) > len(texts) / 4:
            log.warning(
                f"{table.source}: many cells of '{column}' hold '{mark}', and each was read as "
                f"one answer. To split them, add \"dataset.columns.separator='{mark}'\"."
            )


def _from_promptfoo(table: Table, rows: list[Row], column: str, separator: str | None) -> list[list[str]]:
    answers = []
    other_checks = []
    for row in rows:
        cell = row.cells.get(column, "")
        if not isinstance(cell, str):
            raise _not_text(table, row, column, "answer")
        written = _PROMPTFOO_CHECK.fullmatch(cell)
        if not written:
            answers.append(_answers(cell, separator))
        elif written["check"] in _CHECKS_OF_ONE_ANSWER:
            answers.append(_answers(written["value"], separator))
        elif written["check"] in _CHECKS_OF_ANY_ANSWER:
            answers.append(_answers(written["value"], ","))
        else:
            answers.append([])
            other_checks.append(row)
    _warn(table, other_checks, f"'{column}' has an unused check that names no single answer in {{rows}}.")
    if plain_name(column) == "expected2":
        log.warning("%s: its several checks were read as alternatives, so any one is enough.", table.source)
    return answers


def _task_filters(
    table: Table, rows: list[Row], chosen: str | Mapping[str, str] | tuple[()] | None
) -> list[dict[str, Any]]:
    """Each row's filters. `chosen` is a column of mappings, or the column of each filter.

    They are read only when they are named. Filters are in a trial's key, so finding them by name would make
    a file that has always had such a column pay for its trials again.
    """
    if not chosen:
        if chosen is None:
            _mention_filters(table)
        return [{} for _ in rows]
    if not isinstance(chosen, str):
        columns = {_known(name): table.require(chosen[name], option=f"{_FILTERS}.{name}") for name in chosen}
        return [_filters_in(row, columns) for row in rows]

    opened = _columns_under(table, chosen)
    whole = chosen if opened else table.require(chosen, option=_FILTERS)
    return [_mapping_in(table, row, whole) | _filters_in(row, opened) for row in rows]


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
        raise Refusal(f"{_FILTERS}.{name} names no filter. {suggest(name, list(Filters.model_fields))}")
    return name


def _filters_in(row: Row, columns: Mapping[str, str]) -> dict[str, Any]:
    return {name: embedded(row.cells[column]) for name, column in columns.items() if column in row.cells}


def _mapping_in(table: Table, row: Row, column: str) -> dict[str, Any]:
    """An export to CSV writes a mapping as JSON."""
    value = embedded(row.cells.get(column, {}))
    if not isinstance(value, dict):
        raise Refusal(
            f"{table.where(row)}: '{column}' is not a mapping of filters. If the column holds one filter, "
            f"say which, as in {_FILTERS}.include_domains={column}."
        )
    return value


def _mention_filters(table: Table) -> None:
    if table.matching("filters") or _columns_under(table, "filters"):
        log.warning(
            f"{table.source} has `filters`, which restrict no search unless you add {_FILTERS}=filters. "
            f"{_FILTERS}=[] silences this."
        )
