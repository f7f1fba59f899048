"""Keys made from content. Changing a recipe here orphans every stored result."""

import hashlib
import json
from pathlib import Path

from evalcore.records import Task

_encode = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=str).encode


def digest(*parts: object) -> str:
    return hashlib.sha256(_encode(parts).encode()).hexdigest()[:24]


def seeded_order(seed: int, name: str) -> bytes:
    """To sort by. It gives each name the same place in a seeded order, whatever else is sorted with it."""
    return hashlib.sha256(ascii((seed, name)).encode()).digest()


def file_digest(path: Path) -> str:
    """A digest of what a file or a folder holds, wherever it is. Hidden files do not count."""
    if not path.is_dir():
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    names = sorted(file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file())
    visible = [name for name in names if not any(part.startswith(".") for part in name.split("/"))]
    return digest([(name, file_digest(path / name)) for name in visible])


def trial_key(setup: str, budget: dict[str, object], task: Task, repeat: int) -> str:
    """`setup` stands for the vendor, the model and the solver; `budget` is the one in force."""
    return digest(setup, budget, task.id, task.question, task.inputs, repeat)


def verdict_key(trial: str, judge: str, task: Task) -> str:
    return digest(trial, judge, task.gold, task.urls, task.expected)


def pair_key(trial: str, other_trial: str, judge: str, task: Task) -> str:
    """From the keys of two trials, in either order, and of the judge."""
    return verdict_key(digest(sorted([trial, other_trial])), judge, task)
