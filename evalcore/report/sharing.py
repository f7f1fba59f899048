"""Text that others will read: config and commands for people, without the names of this machine's folders."""

import json
import re
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath
from typing import Any
from urllib.parse import quote

from evalcore.contracts.nested import flatten
from evalcore.contracts.options import expanded
from evalcore.secrets import load_env, read_api_key, redact_record
from evalcore.store.manifest import CellEntry, Manifest
from evalcore.text import printable

PATH_MARK = "[path]"

# The same letters may be part of a web address or of a longer name, and are then left alone.
_STARTS_A_PATH = r"(?<![\w.~%-])(?<!:/)"
_ENDS_A_NAME = r"(?![\w-]|\.\w)"

# Unlike `shlex.quote`, this lets `~` stand, since a shell expands it only where it is not quoted.
_NEEDS_NO_QUOTES = re.compile(r"[\w@%+=:,./~-]+", re.ASCII)


class _FolderHider:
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


class Scrubber:
    """Takes API keys and local paths out of a sweep's text, before it is sent to a vendor or to Braintrust.

    The records may hold a secret that was not known as one when they were stored.
    """

    def __init__(self, folder: Path, manifest: Manifest, *, keeps_file_names: bool = False) -> None:
        load_env()
        for cell in manifest.cells:
            for variable in cell.api_key_variables.values():
                read_api_key([variable])
        own = (folder.absolute(), folder.resolve(), Path.cwd(), expanded("~"))
        paths: list[PurePath] = [path for path in own if path.name]
        paths += filter(_is_telling, (Path(sys.prefix), Path(__file__).parents[2]))
        for path in filter(_is_telling, _paths_in_config(manifest)):
            if _is_telling(path.parent):
                paths.append(path.parent)
            if not (keeps_file_names and _is_telling(path.parent)):
                paths.append(path)
        self._hide_paths = _FolderHider(paths, PATH_MARK)

    def __call__(self, text: str) -> str:
        return self._hide_paths(redact_record(text))


def _paths_in_config(manifest: Manifest) -> Iterator[PurePath]:
    """The absolute ones, also within a command. The sweep may have run on another system."""
    texts: list[str] = []
    for cell in manifest.cells:
        for config in [*cell.config.values(), *(judge.config for judge in cell.judges)]:
            for value in flatten(config).values():
                texts += map(str, value if isinstance(value, list) else [value])
    for word in {*texts, *" ".join(texts).split()}:
        path = PurePosixPath(word) if word.startswith("/") else PureWindowsPath(word)
        if path.is_absolute():
            yield path


def _is_telling(path: PurePath) -> bool:
    """One at the top, such as /usr or /search, says nothing of its machine, and is common in pages."""
    return len(path.parts) > 2


def without_home(text: str) -> str:
    """The text with `~` for the home folder, whose name is usually a person's."""
    if "/" not in text and "\\" not in text:  # most texts of a page, and finding the folder is slow
        return text
    return _home_hider(expanded("~"))(text)


def shareable(text: str) -> str:
    """The text as a page may show it."""
    return printable(without_home(redact_record(text)))


@cache
def _home_hider(home: Path) -> _FolderHider:
    is_root = not home.name
    return _FolderHider([] if is_root else [home], "~")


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
