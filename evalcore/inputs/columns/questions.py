"""From a table to tasks."""

import logging
from collections import Counter
from hashlib import sha256

from evalcore.contracts.options import Options
from evalcore.errors import Refusal
from evalcore.inputs.columns.answer_column import read_answers
from evalcore.inputs.columns.cell_contents import links
from evalcore.inputs.columns.filter_columns import task_filters
from evalcore.inputs.columns.names import question_names
from evalcore.inputs.columns.nesting import with_mappings_opened
from evalcore.inputs.columns.question_column import not_text, rows_with_questions
from evalcore.inputs.columns.roles import Roles, find_answers, find_id, find_question, find_urls, holds_links
from evalcore.inputs.table import Row, Table, places_of
from evalcore.inputs.task_groups import GROUP_COLUMN
from evalcore.inputs.wording import first_few, quoted_list
from evalcore.records import Task
from evalcore.text import plural

log = logging.getLogger("evalcore")


class Columns(Options):
    """Which column holds what. One that is not given is found by its name, and `[]` means none."""

    question: str | None = None
    answer: str | tuple[str, ...] | None = None
    id: str | tuple[()] | None = None
    urls: str | tuple[str, ...] | None = None
    group: str | tuple[()] | None = None  # tasks that share one count once
    separator: str | None = None  # between several accepted answers in one cell
    filters: str | dict[str, str] | tuple[()] | None = None  # a column of mappings, or each filter's column

    def expected(self) -> list[str]:
        """The names that the question's column may have, for `read_table`."""
        if not self.question:
            return question_names()
        parent = self.question.partition(".")[0]
        return [self.question, parent]

    def tasks(self, table: Table) -> list[Task]:
        """A task for each row. The columns that have no role become its metadata."""
        if not table.rows:
            raise Refusal(f"{table.source} holds no questions. Add a row for each.")
        table = with_mappings_opened(table, [*_several(self.question), *_several(self.answer)])
        roles = self._roles(table)
        rows = rows_with_questions(table, roles)
        ids = _ids(table, rows, roles)
        golds = _golds(table, rows, roles, self.separator)
        labels = _metadata_labels(table, roles)
        tasks = [
            _task(table, row, id_, gold, roles, labels)
            for row, id_, gold in zip(rows, ids, golds, strict=True)
        ]
        for number, filters in enumerate(task_filters(table, rows, self.filters)):
            if filters:
                tasks[number] = tasks[number].model_copy(update={"filters": filters})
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

    def _roles(self, table: Table) -> Roles:
        def named(role: str, given: str | tuple[str, ...]) -> list[str]:
            return [table.require(name, option=f"dataset.columns.{role}") for name in _several(given)]

        question = named("question", self.question)[0] if self.question else find_question(table)
        answers = find_answers(table, question) if self.answer is None else named("answer", self.answer)
        if self.id is None:
            id_column = find_id(table, question)
        else:
            id_column = named("id", self.id)[0] if self.id else None
        urls = find_urls(table) if self.urls is None else named("urls", self.urls)
        if self.group is None:
            group = table.column(GROUP_COLUMN, option="dataset.columns.group")
        else:
            group = named("group", self.group)[0] if self.group else None
        return Roles(question, answers, id_column, urls, group)


def _several(given: str | tuple[str, ...] | None) -> tuple[str, ...]:
    if isinstance(given, str):
        return (given,)
    return given or ()


def _ids(table: Table, rows: list[Row], roles: Roles) -> list[str]:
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
            raise not_text(table, row, str(roles.id), "id")
        places.setdefault(id_, []).append(row.place)
    if len(places) < len(rows):
        shared = [f"{id_!r} ({', '.join(at[:5])})" for id_, at in places.items() if len(at) > 1]
        raise Refusal(
            f"{table.source} has duplicate ids: {first_few(shared, 5)}. Give each row its own, "
            "or have them made up with dataset.columns.id=[]."
        )
    return list(places)


def _golds(table: Table, rows: list[Row], roles: Roles, separator: str | None) -> list[list[str]]:
    """Each row's accepted answers, from all the columns that hold some."""
    golds: list[list[str]] = [[] for _ in rows]
    for column in roles.answers:
        for gold, answers in zip(golds, read_answers(table, rows, column, separator), strict=True):
            gold += [answer for answer in answers if answer]
    return golds


def _metadata_labels(table: Table, roles: Roles) -> dict[str, str]:
    """What each remaining column is called in a task's metadata."""
    labels = {}
    for column in table.columns:
        if column not in (roles.question, roles.id, *roles.answers, GROUP_COLUMN):
            short = column.removeprefix("metadata.")
            labels[column] = column if short in table.columns else short
    return labels


def _task(table: Table, row: Row, id_: str, gold: list[str], roles: Roles, labels: dict[str, str]) -> Task:
    metadata = {labels[column]: cell for column, cell in row.cells.items() if column in labels}
    urls: list[str] = []
    for column in roles.urls:
        if found := links(row.cells.get(column, "")):
            urls += found
            metadata.pop(labels.get(column, ""), None)
    group = row.cells.get(roles.group or "", "")
    if not isinstance(group, str):
        raise not_text(table, row, str(roles.group), "group")
    return Task(
        id=id_,
        question=row.cells[roles.question],
        gold=tuple(dict.fromkeys(gold)),
        urls=tuple(dict.fromkeys(urls)),
        metadata=metadata,
        group=group,
        expected={},  # given, because copying a default takes longer than all the rest
        inputs={},
        budget={},
        filters={},
    )


def _describe(table: Table, rows: list[Row], tasks: list[Task], roles: Roles) -> None:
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
    without_gold = [row for row, task in zip(rows, tasks, strict=True) if not task.gold]
    if not roles.answers:
        log.info("%s has no column of answers. If it does, name it with dataset.columns.answer.", source)
    elif without_gold:
        log.warning("%s: there is no answer in %s.", source, places_of(without_gold))
    if repeated := _repeated(rows, roles.question):
        log.warning("%s: an earlier question is asked again in %s.", source, places_of(repeated))


def _repeated(rows: list[Row], column: str) -> list[Row]:
    seen = set()
    repeated = []
    for row in rows:
        if row.cells[column] in seen:
            repeated.append(row)
        seen.add(row.cells[column])
    return repeated


def _mention_links(table: Table, other_columns: list[str]) -> None:
    with_links = [column for column in other_columns if holds_links(table, column)]
    if with_links:
        log.info(
            "%s has links in %s. If they are the gold sources, name the column with dataset.columns.urls.",
            table.source,
            quoted_list(with_links),
        )
