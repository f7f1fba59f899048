"""Finding the task that a person means."""

from difflib import get_close_matches

from evalcore.errors import Refusal
from evalcore.records import Task
from evalcore.store.manifest import CellEntry
from evalcore.store.reader import Store
from evalcore.text import excerpt


def find_task(store: Store, wanted: str) -> list[tuple[CellEntry, Task]]:
    """The task with this id, or the only one whose question holds this text, in every cell that has it."""
    everywhere = [(cell, task) for cell in store.manifest.cells for task in store.tasks(cell)]
    if found := [(cell, task) for cell, task in everywhere if task.id == wanted]:
        return found
    piece = _plain(wanted)
    questions = {task.question for _, task in everywhere}
    holding = {question for question in questions if piece and piece in _plain(question)}
    holding = {question for question in holding if piece == _plain(question)} or holding
    found = [(cell, task) for cell, task in everywhere if task.question in holding]
    matches = {(task.id, task.question): None for _, task in found}
    if len(matches) == 1:
        return found
    if matches:
        lines = [f"  {id}  {excerpt(' '.join(question.split()), 70)}" for id, question in list(matches)[:8]]
        raise Refusal(
            "\n".join([f"{len(matches):,} questions hold '{wanted}'. Give one id, such as:", *lines])
        )
    ids = list(dict.fromkeys(task.id for _, task in everywhere))
    nearest = ", ".join(get_close_matches(wanted, ids, n=5, cutoff=0))
    raise Refusal(f"No task has the id '{wanted}', or that text in its question. The nearest ids: {nearest}.")


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
