"""`sweep.json`: what a folder's sweep consists of."""

import json
from pathlib import Path
from typing import Any, Literal, TypeAlias

from pydantic import ValidationError

from evalcore.errors import Refusal
from evalcore.identity import digest, trial_key
from evalcore.records import Record, Task
from evalcore.secrets import redact
from evalcore.settings import Selection, Settings

FORMAT = 1
MANIFEST = "sweep.json"

Axis: TypeAlias = Literal["dataset", "vendor", "model", "budget", "solver"]
AXES: tuple[Axis, ...] = ("dataset", "vendor", "model", "budget", "solver")


class JudgeEntry(Record):
    label: str
    key: str  # of everything about the judge that can change a grade
    config: dict[str, Any]
    options: dict[str, Any] = {}
    active: bool = True  # false once another judge took its place; its verdicts are still reported


class CellEntry(Record):
    id: str  # stays the same for as long as the cell is in the folder
    label: str  # the vendor, and whatever else differs between the folder's cells
    names: dict[Axis, str]  # the model's is empty under a solver that uses none
    variants: dict[Axis, str]  # each name with the options that differ; equal variants are the same thing
    options: dict[Axis, dict[str, Any]]  # those that can change a result, by dotted key
    config: dict[Axis, dict[str, Any]]  # resolved; enough to build the cell again
    overrides: dict[str, Any]  # the values on the command line that composed this cell
    setup: str  # the key of the vendor, the model and the solver together
    budget: dict[str, Any]
    pinned: tuple[str, ...] = ()  # limits that a task's own budget may not change
    judges: tuple[JudgeEntry, ...]  # the first gives `score`
    selection: Selection = Selection()
    tasks: str  # names a file in tasks/
    repeats: int
    private: bool = False

    def budget_for(self, task: Task) -> dict[str, Any]:
        return self.budget | {name: limit for name, limit in task.budget.items() if name not in self.pinned}

    def trial_key(self, task: Task, repeat: int) -> str:
        return trial_key(self.setup, self.budget_for(task), task, repeat)


class Manifest(Record):
    format: int = FORMAT
    id: str  # random, and never changed
    name: str  # of the folder when it was made
    created_at: float
    commands: tuple[tuple[str, ...], ...]  # every command that ran into the folder, without the program
    ceiling_chosen: bool = False
    settings: Settings
    cells: tuple[CellEntry, ...]


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    try:
        data = json.loads(path.read_bytes())
        check_format(data["format"], path)
        return Manifest.model_validate(data)
    except (FileNotFoundError, NotADirectoryError):
        raise Refusal(f"{folder} is not a sweep's folder: it has no {MANIFEST}. Check the path.") from None
    except (ValueError, KeyError, TypeError) as error:
        raise Refusal(
            f"{path} is damaged. Restore it, or remove it and run the first command again."
        ) from error


def check_format(version: int, path: Path) -> None:
    if version > FORMAT:
        raise Refusal(
            f"{path} has format {version}, and this evalcore reads up to {FORMAT}. Upgrade evalcore."
        )


def write_manifest(folder: Path, manifest: Manifest) -> None:
    replace_file(folder / MANIFEST, redact(manifest.model_dump_json(indent=1)))


def tasks_text(tasks: list[Task]) -> tuple[str, str]:
    """A list of tasks as JSON Lines, after the name that it is stored under."""
    text = "".join(task.model_dump_json(exclude_defaults=True) + "\n" for task in tasks)
    return digest(text), text


def write_tasks(folder: Path, tasks: list[Task]) -> None:
    name, text = tasks_text(tasks)
    replace_file(folder / "tasks" / f"{name}.jsonl", text)


def read_tasks(folder: Path, name: str) -> list[Task]:
    path = folder / "tasks" / f"{name}.jsonl"
    try:
        return [Task.model_validate_json(line) for line in path.read_bytes().splitlines()]
    except (OSError, ValidationError) as error:
        raise Refusal(f"{path} is missing or damaged. Restore it, or run the first command again.") from error


def replace_file(path: Path, text: str) -> None:
    """Write a whole file, so that a crash leaves either the old one or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(text, encoding="utf-8", newline="")
    partial.replace(path)
