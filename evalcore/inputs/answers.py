"""The accepted answers in a column: one in each cell, a list in any spelling, or promptfoo's checks."""

import logging
import re
from typing import Any, TypeAlias

from evalcore.errors import Refusal
from evalcore.inputs.table import Table, as_text, embedded, plain_name

log = logging.getLogger("evalcore")

Answers: TypeAlias = str | list[str]
"""One row's. Any one item of a list is enough, and it is empty if the row has none."""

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


def read_answers(table: Table, column: str, separator: str | None) -> list[Answers]:
    """Text is split only where the column's name or `separator` says so: `a|b` may well be the answer.

    A `separator` settles every doubt. An empty one says that each text is one answer.
    """
    if column.startswith(_PROMPTFOO_COLUMN):
        return _from_promptfoo(table, column, separator)
    is_plural = plain_name(column).endswith(_PLURAL_NAMES)
    spells_lists = separator != "" and _spells_lists(table, column, may_be_few=is_plural or bool(separator))
    if separator is None and not spells_lists:
        _check_marks(table, column, ";" if is_plural else "|;")
    split_at = "|" if is_plural and separator is None else separator

    answers: list[Answers] = []
    for position, cell in enumerate(table.by_column[column]):
        if spells_lists or (is_plural and split_at):
            cell = _spelt_out(cell, table.where(position))
        if not cell or (isinstance(cell, str) and not split_at):
            answers.append(cell or "")
            continue
        if separator is None and isinstance(cell, list) and len(cell) > 1 and list in map(type, cell):
            raise Refusal(
                f"{table.where(position)}: '{column}' has lists within a list. If any one item is enough, "
                f"add {_option('|')}. If every part is needed, write each as one item and use judge=parts."
            )
        try:
            answers.append(_answers(cell, split_at))
        except ValueError:
            raise table.not_text(position, column, "answer") from None
    return answers


def check_alternatives(table: Table, answers: dict[str, list[Answers]]) -> None:
    """promptfoo needs all of a row's checks to pass, and here any one answer would be enough."""
    checks = [column for column in answers if column.startswith(_PROMPTFOO_COLUMN)]
    for position, row in enumerate(zip(*(answers[column] for column in checks), strict=True)):
        if sum(map(bool, row)) > 1:
            raise Refusal(
                f"{table.where(position)} has several checks, which promptfoo needs together. Choose one "
                f"with dataset.columns.answer={checks[0]}, or list them there if any one is enough."
            )


def _option(separator: str) -> str:
    return f"\"dataset.columns.separator='{separator}'\""


def _answers(cell: Any, separator: str | None = None) -> list[str]:
    """Raises `ValueError` for a mapping that is in no known form."""
    if isinstance(cell, str):
        parts = map(str.strip, cell.split(separator)) if separator else [cell]
        return [part for part in parts if part]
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


def _texts(table: Table, column: str) -> list[str]:
    return [cell for cell in table.cells(column) if isinstance(cell, str)]


def _spells_lists(table: Table, column: str, *, may_be_few: bool) -> bool:
    """Whether the cells are lists written as text. In a column of plain answers, one may look like a list."""
    texts = _texts(table, column)
    lists = [text for text in texts if text[0] in "[{" and _is_list_of_answers(text)]
    if not lists:
        return False
    if not may_be_few and len(lists) + texts.count("[]") <= len(texts) / 2:
        where = table.where(table.by_column[column].index(lists[0]))
        raise Refusal(
            f"{where}: '{column}' looks like a list, and most of its cells do not. If such a cell holds "
            f"several accepted answers, add {_option('|')}. If it is one answer, add {_option('')}."
        )
    log.info("%s: the cells of '%s' were read as lists of accepted answers.", table.source, column)
    return True


def _is_list_of_answers(text: str) -> bool:
    value = embedded(text)
    return bool(_LIST_OF_TEXTS.match(text)) if isinstance(value, list) else _is_answer_mapping(value)


def _is_answer_mapping(value: Any) -> bool:
    """A mapping with a list of answers in it. Any other JSON may itself be the answer."""
    return isinstance(value, dict) and any(isinstance(field, list) for field in _answer_fields(value))


def _spelt_out(cell: Any, where: str) -> Any:
    value = embedded(cell)
    if isinstance(value, list) or _is_answer_mapping(value):
        return as_text(value, where)
    return cell


def _check_marks(table: Table, column: str, marks: str) -> None:
    texts = _texts(table, column)
    for mark in marks:
        with_mark = [text for text in texts if mark in text]
        if len(with_mark) > max(1, len(texts) / 4):
            raise Refusal(
                f"{table.source}: many cells of '{column}' hold '{mark}', as in {with_mark[0][:60]!r}. If it "
                f"stands between accepted answers, add {_option(mark)}. If each cell is one answer, add "
                f"{_option('')}."
            )


def _from_promptfoo(table: Table, column: str, separator: str | None) -> list[Answers]:
    answers: list[Answers] = []
    other_checks = []
    for position, cell in enumerate(table.texts(column, "answer")):
        written = _PROMPTFOO_CHECK.fullmatch(cell)
        if not written:
            answers.append(_answers(cell, separator))
        elif written["check"] in _CHECKS_OF_ONE_ANSWER:
            answers.append(_answers(written["value"], separator))
        elif written["check"] in _CHECKS_OF_ANY_ANSWER:
            answers.append(_answers(written["value"], ","))
        else:
            answers.append([])
            other_checks.append(position)
    table.warn(other_checks, f"'{column}' has an unused check that names no single answer in {{rows}}.")
    return answers
