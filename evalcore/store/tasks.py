"""`tasks/NAME.jsonl`: a cell's selected tasks. The name is a digest of the text, so any loss is noticed."""

from pathlib import Path

from evalcore.errors import Refusal
from evalcore.identity import digest
from evalcore.records import Task
from evalcore.store.paths import inside, replace_file


def tasks_text(tasks: list[Task]) -> tuple[str, str]:
    """The name that a list of tasks is stored under, and the list as JSON Lines."""
    text = "".join(task.model_dump_json(exclude_defaults=True) + "\n" for task in tasks)
    return digest(text), text


def write_tasks(folder: Path, tasks: list[Task]) -> None:
    name, text = tasks_text(tasks)
    replace_file(inside(folder, "tasks", f"{name}.jsonl"), text)


def read_tasks(folder: Path, name: str) -> list[Task]:
    path = inside(folder, "tasks", f"{name}.jsonl")
    try:
        text = path.read_text(encoding="utf-8")  # this also undoes the line ends that Git on Windows makes
        if digest(text) != name:
            raise _refusal(path, "was cut short or changed")
        return [Task.model_validate_json(line) for line in text.split("\n") if line]
    except (OSError, ValueError) as error:
        raise _refusal(path, "is missing or damaged") from error


def _refusal(path: Path, problem: str) -> Refusal:
    return Refusal(
        f"{path} {problem}. Restore it, or remove the folder's sweep.json and run the first command again, "
        "which keeps the stored trials."
    )
