"""The accepted answers in a column's cells.

A cell may be a list, also one written out as JSON or Python would write it. Any one item is enough, even in
nested lists.
"""

import logging
import re
from typing import Any

from evalcore.inputs.columns.cell_contents import embedded
from evalcore.inputs.columns.question_column import not_text
from evalcore.inputs.table import Row, Table, as_text, places_of, plain_name

log = logging.getLogger("evalcore")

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


def read_answers(table: Table, rows: list[Row], column: str, separator: str | None) -> list[list[str]]:
    """For each row, the accepted answers in one column."""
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
        if _has_parts(cell):
            nested.append(row)
        try:
            answers.append(_answers(cell, separator))
        except ValueError:
            raise not_text(table, row, column, "answer") from None
    if nested:
        log.warning(
            "%s: '%s' has lists within a list in %s. They were read as alternatives, so any one item earns "
            "the point. If every part is needed, write them as one answer and use judge=simpleqa.",
            table.source,
            column,
            places_of(nested),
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
            "%s: a few cells of '%s' look like lists, and each was read as one answer. To read them as "
            "lists, name the column 'answers'.",
            table.source,
            column,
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


def _has_parts(cell: Any) -> bool:
    """Some sets give a list of spellings for each part of an answer."""
    return isinstance(cell, list) and len(cell) > 1 and any(isinstance(item, list) for item in cell)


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
            raise not_text(table, row, column, "answer")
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
    if other_checks:
        log.warning(
            "%s: '%s' has a check that names no single answer in %s, and it was left out.",
            table.source,
            column,
            places_of(other_checks),
        )
    if plain_name(column) == "expected2":
        log.warning("%s: its several checks were read as alternatives, so any one is enough.", table.source)
    return answers
