"""The question in each row, which may be written as a chat."""

import logging
import re
from typing import Any

from evalcore.errors import Refusal
from evalcore.inputs.columns.cell_contents import embedded
from evalcore.inputs.columns.roles import Roles
from evalcore.inputs.table import Row, Table, as_text, places_of

log = logging.getLogger("evalcore")

_USER_ROLES = ("user", "human")
_INSTRUCTION_ROLES = ("system", "developer")
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{4}){5,}(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")


def rows_with_questions(table: Table, roles: Roles) -> list[Row]:
    """The rows that ask something, each with its question as text."""
    column = roles.question
    rows = []
    skipped = []
    for row in _with_chats_read(table, column):
        question = row.cells.get(column)
        if question and isinstance(question, str):
            rows.append(row)
        elif question:
            raise not_text(table, row, column, "question")
        elif _needs_a_question(row, roles):
            raise Refusal(f"{table.where(row)} has nothing in '{column}'. Fill it in or remove it.")
        else:
            skipped.append(row)
    if not rows:
        raise Refusal(f"{table.source} has nothing in '{column}'. Add a question to each row.")
    if skipped:
        log.warning("%s: skipped %s with no question.", table.source, places_of(skipped))
    _check_readable(table, column, [row.cells[column] for row in rows])
    return rows


def not_text(table: Table, row: Row, column: str, role: str) -> Refusal:
    cell = row.cells[column]
    inner = f"{column}.{next(iter(cell))}" if isinstance(cell, dict) else "NAME"
    return Refusal(
        f"{table.where(row)}: '{column}' is not text. Put it in quotes, or choose another column with "
        f"dataset.columns.{role}={inner}."
    )


def _needs_a_question(row: Row, roles: Roles) -> bool:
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
        from_user = [message for message in messages if _role(message) in _USER_ROLES]
        parts = _parts(from_user[-1]["content"]) if from_user else []
        texts = [part for part in parts if isinstance(part, str)]
        turns = [message for message in messages if _role(message) not in _INSTRUCTION_ROLES]
        if len(turns) > 1 or len(texts) < len(parts):
            shortened.append(row)
        rows.append(Row(row.place, row.cells | {column: "\n".join(texts).strip()}))
    if shortened:
        log.warning(
            "%s: only the text of the user's last message is asked, which leaves something out in %s.",
            table.source,
            places_of(shortened),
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
    parts = []
    for item in items:
        is_text_part = isinstance(item, dict) and item.get("text")
        parts.append(item["text"] if is_text_part else item)
    return parts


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
            "%s: each cell of '%s' is JSON, and is asked as it is. To ask one of its fields, add "
            "dataset.columns.question=%s.FIELD.",
            table.source,
            column,
            column,
        )
