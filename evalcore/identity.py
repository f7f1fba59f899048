"""Keys made from content. Changing a recipe here orphans every stored result."""

import hashlib
import json
from pathlib import Path

import msgspec

from evalcore.records import AnyTask

_encode = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=str).encode
_encode_quickly = msgspec.json.Encoder(order="sorted").encode


def digest(*parts: object) -> str:
    return _hash(_encode(parts).encode())


def _quick_digest(*parts: object) -> str:
    """The same as `digest`, for parts whose values are all texts or whole numbers.

    Such JSON has only one compact spelling, unless a character needs an escape.
    """
    try:
        encoded = _encode_quickly(parts)
    except UnicodeEncodeError:
        return digest(*parts)
    if not encoded.isascii() or b"\\" in encoded or b"\x7f" in encoded:
        return digest(*parts)
    return _hash(encoded)


def _hash(encoded: bytes) -> str:
    return hashlib.sha256(encoded).hexdigest()[:24]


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


class TrialKeys:
    """`setup` stands for the vendor, the model and the solver; `budget` is the one in force.

    A key is `digest(setup, budget, id, question, inputs, repeat)`. The first two are encoded only once.
    """

    def __init__(self, setup: str, budget: dict[str, object]) -> None:
        self._shared = f"{_encode(setup)},{_encode(budget)}"

    def key(self, task: AnyTask, repeat: int) -> str:
        inputs = _encode(task.inputs) if task.inputs else "{}"
        encoded = f"[{self._shared},{_encode(task.id)},{_encode(task.question)},{inputs},{repeat}]"
        return _hash(encoded.encode())


def trial_key(setup: str, budget: dict[str, object], task: AnyTask, repeat: int) -> str:
    return TrialKeys(setup, budget).key(task, repeat)


def verdict_key(trial: str, judge: str, task: AnyTask) -> str:
    recipe = digest if task.expected else _quick_digest
    return recipe(trial, judge, task.gold, task.urls, task.expected)
