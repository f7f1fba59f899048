"""Keeping the names of this machine's folders out of text that others will read."""

import json
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path, PurePath
from urllib.parse import quote

from evalcore.contracts.options import expanded
from evalcore.secrets import redact_record
from evalcore.text import printable

# The same letters may be part of a web address or of a longer name, and are then left alone.
_STARTS_A_PATH = r"(?<![\w.~%-])(?<!:/)"
_ENDS_A_NAME = r"(?![\w-]|\.\w)"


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
