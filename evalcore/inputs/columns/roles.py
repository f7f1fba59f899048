"""Which column is the question, the answer, the id and the source."""

import re
from typing import NamedTuple

from evalcore.errors import Refusal
from evalcore.inputs.columns import names
from evalcore.inputs.columns.cell_contents import links
from evalcore.inputs.formats.headers import is_phrase, is_question
from evalcore.inputs.table import Table, plain_name
from evalcore.inputs.wording import quoted_list

_REPEATED_HEADING = re.compile(r" \(\d+\)$")
_SAMPLE = 100  # cells, by which a column is judged


class Roles(NamedTuple):
    question: str
    answers: list[str]
    id: str | None
    urls: list[str]
    group: str | None = None

    def describe(self) -> str:
        parts = [f"question from {quoted_list([self.question])}"]
        if self.answers:
            parts.append(f"answer from {quoted_list(self.answers)}")
        if self.id:
            parts.append(f"id from {quoted_list([self.id])}")
        if self.urls:
            parts.append(f"URLs from {quoted_list(self.urls)}")
        if self.group:
            parts.append(f"group from {quoted_list([self.group])}")
        return ", ".join(parts)


def find_question(table: Table) -> str:
    if not table.has_header:
        return _likeliest_question(table)
    for rank in (*names.QUESTION, *names.VAGUE_QUESTION):
        if found := _only(table, table.matching(*rank) or _nested(table, rank), "question"):
            return found
    try:
        return table.require("question", option="dataset.columns.question")
    except Refusal as refusal:
        raise Refusal(f"{refusal} If the first row is no header, add dataset.header=false.") from None


def find_id(table: Table, question: str) -> str | None:
    if not table.has_header:
        first = table.columns[0]
        cells = table.cells(first)
        are_ids = len(set(cells)) == len(table.rows) and not any(map(is_phrase, cells))
        return first if are_ids and first != question else None
    for rank in names.ID:
        if found := _only(table, table.matching(*rank), "id"):
            return found
    return None


def find_answers(table: Table, question: str) -> list[str]:
    """The answer's column, and those that go with it: `answer_2`, `aliases` or a second `answer`."""
    if not table.has_header:
        return _likeliest_answers(table, question)
    main = _main_answer(table)
    stem = plain_name(main or "answer").removesuffix("s")
    numbered = re.compile(rf"{re.escape(stem)}\d*")
    found = [main] if main else []
    for column in table.columns:
        name = plain_name(column)
        if column != main and (numbered.fullmatch(name) or names.FURTHER_ANSWERS.fullmatch(name)):
            found.append(column)
    return found


def find_urls(table: Table) -> list[str]:
    """The columns with a usual name that do hold links, since a `source` is often only a word."""
    if not table.has_header:
        return [column for column in table.columns if holds_links(table, column)]
    wanted = names.plain_names(names.URLS)
    found = []
    for column in table.columns:
        name = plain_name(_last_part(column)).rstrip("0123456789")
        if name in wanted and any(map(links, table.cells(column))):
            found.append(column)
    return found


def holds_links(table: Table, column: str) -> bool:
    """Whether most of its cells start with a link, or are a list of links."""
    cells = table.cells(column)[:_SAMPLE]
    with_links = [cell for cell in cells if str(cell).lstrip("['\" ").startswith(("http://", "https://"))]
    return len(with_links) > len(cells) / 2


def _holds_lists(table: Table, column: str) -> bool:
    return all(cell.startswith("[") for cell in table.cells(column)[:_SAMPLE])


def _main_answer(table: Table) -> str | None:
    references = [column for column in table.matching(names.REFERENCE) if not holds_links(table, column)]
    if table.matching("answer"):
        truths = table.matching(*names.TRUTH)
        if table.matching(*names.CONTEXTS) and (truths or references):
            return _only(table, truths or references, "answer")
        if truths:
            raise _doubt(table, table.matching("answer") + truths, "answer")
    for rank in names.ANSWER:
        # A header that says `answer` twice means both.
        columns = [column for column in table.matching(*rank) if not _REPEATED_HEADING.search(column)]
        if found := _only(table, columns or _nested(table, rank), "answer"):
            return found
    has_numbered_answers = bool(table.matching("answer_0", "answer_1"))
    return None if has_numbered_answers else _only(table, references, "answer")


def _likeliest_question(table: Table) -> str:
    """The column with the most questions in it, or else the first that has phrases."""

    def likeness(column: str) -> tuple[int, bool]:
        cells = table.cells(column)[:_SAMPLE]
        questions = [cell for cell in cells if is_question(cell)]
        phrases = [cell for cell in cells if is_phrase(cell)]
        return len(questions), len(phrases) > len(cells) / 2

    return max(table.columns, key=likeness)


def _likeliest_answers(table: Table, question: str) -> list[str]:
    """The one column of lists, or else the one column after the question."""
    others = [column for column in table.columns if column != question and not holds_links(table, column)]
    lists = [column for column in others if _holds_lists(table, column)]
    after = [column for column in others if table.columns.index(column) > table.columns.index(question)]
    candidates = lists or after
    return candidates if len(candidates) == 1 else []


def _nested(table: Table, rank: tuple[str, ...]) -> list[str]:
    """The columns such as `input.question` whose last part has one of the names."""
    wanted = names.plain_names(rank)
    inner = [column for column in table.columns if "." in column and not column.startswith("metadata.")]
    return [column for column in inner if plain_name(_last_part(column)) in wanted]


def _last_part(column: str) -> str:
    return column.rpartition(".")[2]


def _only(table: Table, columns: list[str], role: str) -> str | None:
    if len(columns) > 1:
        raise _doubt(table, columns, role)
    return columns[0] if columns else None


def _doubt(table: Table, columns: list[str], role: str) -> Refusal:
    return Refusal(
        f"{table.source} has the columns {quoted_list(columns)}, and any could be the {role}. "
        f"Choose with dataset.columns.{role}=NAME."
    )
