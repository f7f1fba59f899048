"""Finding the task that a person means."""

from difflib import get_close_matches

from evalcore.errors import Refusal
from evalcore.records import Task
from evalcore.store.manifest import CellEntry
from evalcore.store.reader import Store
from evalcore.text import excerpt

_MOST_EXAMPLES = 8


def find_task(store: Store, wanted: str) -> list[tuple[CellEntry, Task]]:
    """The task with this id, or the only one whose question holds this text, in every cell that has it."""
    every_task = [(cell, task) for cell in store.manifest.cells for task in store.tasks(cell)]
    with_id = [(cell, task) for cell, task in every_task if task.id == wanted]
    if with_id:
        return with_id

    questions = _matching_questions({task.question for _, task in every_task}, wanted)
    found = [(cell, task) for cell, task in every_task if task.question in questions]
    distinct = list(dict.fromkeys((task.id, task.question) for _, task in found))
    if len(distinct) == 1:
        return found
    if distinct:
        raise Refusal(_several_match(wanted, distinct))
    ids = list(dict.fromkeys(task.id for _, task in every_task))
    nearest = ", ".join(get_close_matches(wanted, ids, n=5, cutoff=0))
    raise Refusal(f"No task has the id '{wanted}', or that text in its question. The nearest ids: {nearest}.")


def _matching_questions(questions: set[str], wanted: str) -> set[str]:
    """Those that are the wanted text or, if none is, those that hold it."""
    piece = _plain(wanted)
    if not piece:
        return set()
    holding = {question for question in questions if piece in _plain(question)}
    equal = {question for question in holding if piece == _plain(question)}
    return equal or holding


def _several_match(wanted: str, tasks: list[tuple[str, str]]) -> str:
    lines = [f"{len(tasks):,} questions hold '{wanted}'. Give one id, such as:"]
    for task_id, question in tasks[:_MOST_EXAMPLES]:
        one_line = " ".join(question.split())
        lines.append(f"  {task_id}  {excerpt(one_line, 70)}")
    return "\n".join(lines)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
