"""`tasks/NAME.jsonl`: a cell's selected tasks. The name is a digest of the text, so any loss is noticed."""

from collections.abc import Container, Iterator, Sequence
from copy import copy
from pathlib import Path
from typing import overload

import msgspec

from evalcore.errors import Refusal
from evalcore.identity import digest
from evalcore.records import AnyTask, BareTask, Task
from evalcore.store.paths import inside, replace_file

MAX_TASKS_HELD = 10_000  # a task takes 1.3 kB more memory than its line

_decode_bare = msgspec.json.Decoder(BareTask).decode


def tasks_text(tasks: list[Task]) -> tuple[str, str]:
    """The name that a list of tasks is stored under, and the list as JSON Lines."""
    text = "".join(task.model_dump_json(exclude_defaults=True) + "\n" for task in tasks)
    return digest(text), text


def write_tasks(folder: Path, tasks: list[Task]) -> None:
    name, text = tasks_text(tasks)
    replace_file(inside(folder, "tasks", f"{name}.jsonl"), text)


def read_tasks(folder: Path, name: str) -> list[Task]:
    return TasksFile(folder, name).held()


class TasksFile(Sequence[Task]):
    """A file's tasks. If there are many, only their lines are held, and each pass makes the tasks anew."""

    def __init__(self, folder: Path, name: str) -> None:
        self._path = inside(folder, "tasks", f"{name}.jsonl")
        try:
            text = self._path.read_text(encoding="utf-8")  # this also undoes Git's line ends on Windows
        except (OSError, ValueError) as error:
            raise _refusal(self._path, "is missing or damaged") from error
        if digest(text) != name:
            raise _refusal(self._path, "was cut short or changed")
        self._lines = [line for line in text.split("\n") if line]
        self._held: list[Task] | None = None
        if len(self._lines) <= MAX_TASKS_HELD:
            self.held()

    def held(self) -> list[Task]:
        """The tasks as a list, which stays in memory however long it is."""
        if self._held is None:
            self._held = list(self)
        return self._held

    def bare(self) -> Iterator[AnyTask]:
        """The tasks in whichever form is the quickest to get."""
        if self._held is not None:
            yield from self._held
            return
        try:
            yield from map(_decode_bare, self._lines)
        except ValueError as error:
            raise _refusal(self._path, "is missing or damaged") from error

    def only(self, ids: Container[str]) -> "TasksFile":
        """A part of the file."""
        kept = [(line, task) for line, task in zip(self._lines, self, strict=True) if task.id in ids]
        part = copy(self)
        part._lines = [line for line, _ in kept]
        part._held = [task for _, task in kept]
        return part

    def __len__(self) -> int:
        return len(self._lines)

    def __iter__(self) -> Iterator[Task]:
        if self._held is not None:
            return iter(self._held)
        return map(self._task, self._lines)

    @overload
    def __getitem__(self, index: int) -> Task: ...
    @overload
    def __getitem__(self, index: slice) -> list[Task]: ...
    def __getitem__(self, index: int | slice) -> Task | list[Task]:
        if self._held is not None:
            return self._held[index]
        if isinstance(index, slice):
            return [self._task(line) for line in self._lines[index]]
        return self._task(self._lines[index])

    def _task(self, line: str) -> Task:
        try:
            return Task.model_validate_json(line)
        except ValueError as error:
            raise _refusal(self._path, "is missing or damaged") from error


def _refusal(path: Path, problem: str) -> Refusal:
    return Refusal(
        f"{path} {problem}. Restore it, or remove the folder's sweep.json and run the first command again, "
        "which keeps the stored trials."
    )
