"""Text that others will read: config and commands for people, without the names of this machine's folders."""

import json
import re
import shlex
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from evalcore.contracts.nested import flatten
from evalcore.contracts.options import expanded
from evalcore.secrets import redact_record
from evalcore.store.manifest import CellEntry
from evalcore.text import printable

# The same letters may be part of a web address or of a longer name, and are then left alone.
_STARTS_A_PATH = r"(?<![\w.~%-])(?<!:/)"
_ENDS_A_NAME = r"(?![\w-]|\.\w)"

# Unlike `shlex.quote`, this lets `~` stand, since a shell expands it only where it is not quoted.
_NEEDS_NO_QUOTES = re.compile(r"[\w@%+=:,./~-]+", re.ASCII)


class FolderHider:
    """Puts a mark in place of each of these folders, however it is spelled."""

    def __init__(self, folders: Iterable[PurePath], mark: str) -> None:
        self._mark = mark
        self._spellings = {spelling for folder in folders for spelling in _spellings(folder)}
        longest_first = sorted(self._spellings, key=len, reverse=True)
        any_spelling = "|".join(map(re.escape, longest_first))
        self._pattern = re.compile(f"{_STARTS_A_PATH}(?:{any_spelling}){_ENDS_A_NAME}")

    def __call__(self, text: str) -> str:
        if not any(spelling in text for spelling in self._spellings):  # much quicker than the pattern
            return text
        return self._pattern.sub(self._mark, text)


def home_folder() -> Path:
    return expanded("~")


def without_home(text: str) -> str:
    """The text with `~` for the home folder, whose name is usually a person's."""
    if "/" not in text and "\\" not in text:  # most texts of a page, and finding the folder is slow
        return text
    return _home_hider(home_folder())(text)


def shareable(text: str) -> str:
    """The text as a page may show it."""
    return printable(without_home(redact_record(text)))


@cache
def _home_hider(home: Path) -> FolderHider:
    is_root = not home.name
    return FolderHider([] if is_root else [home], "~")


def _spellings(folder: PurePath) -> set[str]:
    in_json = json.dumps(str(folder))[1:-1]
    in_url = quote(folder.as_posix(), safe="/:")
    return {str(folder), folder.as_posix(), in_json, in_url}


def cell_config(cell: CellEntry) -> dict[str, Any]:
    """A cell's options by dotted name, with the defaults that its presets do not spell out."""
    by_axis = {axis: flatten(cell.config[axis]) | cell.options[axis] for axis in cell.config}
    return flatten(by_axis)


def value_text(value: object) -> str:
    if isinstance(value, str) and value:
        return without_home(value)
    return without_home(json.dumps(value, ensure_ascii=False))


def command_text(arguments: Sequence[str]) -> str:
    """A command that a shell would run again."""
    words = [_quoted(without_home(argument)) for argument in arguments]
    return " ".join(["evalcore", *words])


def _quoted(argument: str) -> str:
    return argument if _NEEDS_NO_QUOTES.fullmatch(argument) else shlex.quote(argument)
