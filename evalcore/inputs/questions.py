"""From a table to tasks."""

import logging
from collections import Counter
from collections.abc import Iterator
from hashlib import sha256

from evalcore.bulk import in_bulk
from evalcore.contracts.options import Options
from evalcore.errors import Refusal
from evalcore.inputs import cell_contents, roles
from evalcore.inputs.roles import Roles
from evalcore.inputs.table import Row, Table, as_text, plain
from evalcore.inputs.wording import first_few
from evalcore.records import Task
from evalcore.text import plural

log = logging.getLogger("evalcore")


class Columns(Options):
    """Which column holds what. One that is not given is found by its name, and `[]` means none."""

    question: str | None = None
    answer: str | tuple[str, ...] | None = None
    id: str | tuple[()] | None = None
    urls: str | tuple[str, ...] | None = None
    separator: str | None = None  # between several accepted answers in one cell

    def expected(self) -> list[str]:
        """The names that the question's column may have, for `read_table`."""
        return [self.question, self.question.partition(".")[0]] if self.question else roles.question_names()

    @in_bulk()
    def tasks(self, table: Table) -> list[Task]:
        """A task for each row. The columns that have no role become its metadata."""
        if not table.rows:
            raise Refusal(f"{table.source} holds no questions. Add a row for each.")
        table = roles.spread(table, [*_several(self.question), *_several(self.answer)])
        chosen = self._roles(table)
        rows = list(_with_questions(table, chosen))
        golds = [_AnswerColumn(table, column, self.separator) for column in chosen.answers]
        labels = _metadata_labels(table, chosen)
        tasks = [
            _task(row, name, chosen, golds, labels)
            for row, name in zip(rows, _ids(table, rows, chosen), strict=True)
        ]
        _report(table, rows, tasks, chosen)
        return tasks

    def _roles(self, table: Table) -> Roles:
        def named(role: str, given: str | tuple[str, ...]) -> list[str]:
            return [table.require(name, option=f"dataset.columns.{role}") for name in _several(given)]

        return Roles(
            named("question", self.question)[0] if self.question else roles.find_question(table),
            roles.find_answers(table) if self.answer is None else named("answer", self.answer),
            roles.find_id(table) if self.id is None else next(iter(named("id", self.id)), None),
            roles.find_urls(table) if self.urls is None else named("urls", self.urls),
        )


def _several(given: str | tuple[str, ...] | None) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else given or ()


class _AnswerColumn:
    """Text is split into several answers only where the column says so: `a|b` may well be the answer."""

    def __init__(self, table: Table, name: str, separator: str | None) -> None:
        self.table, self.name = table, name
        several = plain(name).endswith(("answers", "aliases", "targets", "truths"))
        texts = [cell for row in table.rows if isinstance(cell := row.cells.get(name), str)]
        all_lists = len(texts) > 2 and all(text.startswith(('["', "['")) for text in texts)
        self.lists = several or all_lists
        self.separator = separator or ("|" if several else None)
        if all_lists:
            log.info("%s: each cell of '%s' was read as a list of accepted answers.", table.source, name)
        elif not separator:
            self._mention_separators(texts)

    def _mention_separators(self, texts: list[str]) -> None:
        for mark in "|;":
            if mark != self.separator and sum(mark in text for text in texts) * 4 > len(texts):
                log.warning(
                    f"{self.table.source}: many cells of '{self.name}' hold '{mark}', and each was read as "
                    f"one answer. To split them, add \"dataset.columns.separator='{mark}'\"."
                )

    def read(self, row: Row) -> list[str]:
        cell = row.cells.get(self.name, "")
        if self.lists and isinstance(spelt := cell_contents.embedded(cell), list):
            cell = as_text(spelt, self.table.where(row))
        try:
            return cell_contents.answers(cell, self.separator)
        except ValueError:
            raise _not_text(self.table, row, self.name, "answer") from None


def _with_questions(table: Table, chosen: Roles) -> Iterator[Row]:
    skipped = []
    for row in table.rows:
        question = row.cells.get(chosen.question)
        if isinstance(question, str):
            yield row
        elif question:
            raise _not_text(table, row, chosen.question, "question")
        elif len(row.cells) > 1 or any(name in row.cells for name in chosen.answers):
            raise Refusal(f"{table.where(row)} has nothing in '{chosen.question}'. Fill it in or remove it.")
        else:  # a note under the table, or an id that was filled in ahead
            skipped.append(row)
    if len(skipped) == len(table.rows):
        raise Refusal(f"{table.source} has nothing in '{chosen.question}'. Add a question to each row.")
    if skipped:
        log.warning("%s: skipped %s with no question.", table.source, _places(skipped))


def _ids(table: Table, rows: list[Row], chosen: Roles) -> list[str]:
    """A made-up id comes from the question, not the position, so that inserting a row repeats no call."""
    places: dict[str, list[str]] = {}
    made: Counter[str] = Counter()
    for row in rows:
        name = row.cells.get(chosen.id or "")
        if name is None:
            name = "q" + sha256(row.cells[chosen.question].encode()).hexdigest()[:8]
            made[name] += 1
            name += f"-{made[name]}" if made[name] > 1 else ""
        elif not isinstance(name, str):
            raise _not_text(table, row, str(chosen.id), "id")
        places.setdefault(name, []).append(row.place)
    if len(places) < len(rows):
        shared = [f"{name!r} ({', '.join(at[:5])})" for name, at in places.items() if len(at) > 1]
        raise Refusal(
            f"{table.source} has duplicate ids: {first_few(shared, 5)}. Give each row its own, "
            "or have them made up with dataset.columns.id=[]."
        )
    return list(places)


def _metadata_labels(table: Table, chosen: Roles) -> dict[str, str]:
    """What each remaining column is called in a task's metadata."""
    labels = {}
    for column in table.columns:
        if column not in (chosen.question, chosen.id, *chosen.answers):
            short = column.removeprefix("metadata.")
            labels[column] = column if short in table.columns else short
    return labels


def _task(row: Row, name: str, chosen: Roles, golds: list[_AnswerColumn], labels: dict[str, str]) -> Task:
    metadata = {labels[column]: cell for column, cell in row.cells.items() if column in labels}
    urls: list[str] = []
    for column in chosen.urls:
        if found := cell_contents.links(row.cells.get(column, "")):
            urls += found
            metadata.pop(labels.get(column, ""), None)
    gold = [answer for column in golds for answer in column.read(row) if answer]
    return Task(
        id=name,
        question=row.cells[chosen.question],
        gold=tuple(dict.fromkeys(gold)),
        urls=tuple(dict.fromkeys(urls)),
        metadata=metadata,
        expected={},  # given, because copying a default takes longer than all the rest
        inputs={},
        budget={},
    )


def _report(table: Table, rows: list[Row], tasks: list[Task], chosen: Roles) -> None:
    log.info("%s: %s, with the %s.", table.source, plural(len(tasks), "task"), chosen.describe())
    bare = [row for row, task in zip(rows, tasks, strict=True) if not task.gold]
    if not chosen.answers:
        log.info(
            "%s has no column of answers. If it does, name it with dataset.columns.answer.", table.source
        )
    elif bare:
        log.warning("%s: there is no answer in %s.", table.source, _places(bare))
    first: dict[str, Row] = {}
    if again := [row for row in rows if first.setdefault(row.cells[chosen.question], row) is not row]:
        log.warning("%s: an earlier question is asked again in %s.", table.source, _places(again))


def _not_text(table: Table, row: Row, column: str, role: str) -> Refusal:
    cell = row.cells[column]
    inner = f"{column}.{next(iter(cell))}" if isinstance(cell, dict) else "NAME"
    return Refusal(
        f"{table.where(row)}: '{column}' is not text. Put it in quotes, or choose another column with "
        f"dataset.columns.{role}={inner}."
    )


def _places(rows: list[Row]) -> str:
    return first_few([row.place for row in rows], 3)
