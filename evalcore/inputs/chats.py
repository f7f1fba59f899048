"""Conversations, in which the question is the user's last message."""

from typing import Any

from evalcore.inputs.table import Table, as_text, embedded

_USER_ROLES = ("user", "human")
_INSTRUCTION_ROLES = ("system", "developer")


def read_chats(table: Table, column: str) -> tuple[Table, list[Any]]:
    """The table with a question in place of each list of messages, and each row's messages before it."""
    questions = list(table.by_column[column])
    earlier: list[Any] = [None] * len(questions)
    shortened = []
    for position, messages in enumerate(map(embedded, questions)):
        if not _is_chat(messages):
            continue
        messages = as_text(messages, table.where(position))
        from_user = [place for place, message in enumerate(messages) if _role(message) in _USER_ROLES]
        parts = _parts(messages[from_user[-1]]["content"]) if from_user else []
        texts = [part for part in parts if isinstance(part, str)]
        turns = [message for message in messages if _role(message) not in _INSTRUCTION_ROLES]
        if len(turns) > 1 or len(texts) < len(parts):
            shortened.append(position)
        questions[position] = "\n".join(texts).strip()
        if from_user:  # what follows the question may be its answer
            earlier[position] = messages[: from_user[-1]]
    table.warn(
        shortened,
        "asking only the user's last text leaves something out in {rows}. Only an agent of your own can "
        "read earlier messages.",
    )
    return table.with_column(column, questions), earlier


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
