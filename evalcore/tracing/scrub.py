"""Making values fit to leave this machine: no key, no local path, nothing very long."""

import math
import os
import re
import sys
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any
from urllib.parse import quote

from evalcore.secrets import redact
from evalcore.store.manifest import Manifest
from evalcore.text import encodable

MAX_CHARS = 10_000  # the usual budget's hits just fit
MAX_ITEMS = 100
_PASSWORD = re.compile(r"(?<=://)[^/\s:@]+:[^/\s@]+@")


class Scrubber:
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        configs = [[cell.config, [judge.config for judge in cell.judges]] for cell in manifest.cells]
        home = os.path.expanduser("~")  # noqa: PTH111 - pathlib's raises for a user who has none
        here = [folder.absolute(), Path.cwd(), Path(home), Path(sys.prefix), Path(__file__).parents[2]]
        # A folder such as /usr or /app gives nothing away, and web pages are full of them.
        places = {*_folders(configs), *(path for path in here if len(path.parts) > 2)}
        spellings = {text for path in places for text in (str(path), path.as_posix(), quote(path.as_posix()))}
        longest_first = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
        # Not where the same letters are part of a web address, or of a longer name.
        self._local = re.compile(rf"(?<![\w.~%-])(?:{longest_first})(?![\w-])")
        self._spellings = tuple(spellings)
        self._short = lru_cache(4096)(self._text)  # field names and labels recur in every span

    def __call__(self, value: Any) -> Any:
        """A copy of JSON-like data that is safe to upload."""
        if isinstance(value, str):
            return self._short(value) if len(value) < 100 else self._text(value)
        if isinstance(value, dict):
            return {self._short(name): self(item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            rest = [f"[{len(value) - MAX_ITEMS:,} more items cut]"] if len(value) > MAX_ITEMS else []
            return [self(item) for item in value[:MAX_ITEMS]] + rest
        return None if isinstance(value, float) and not math.isfinite(value) else value

    def _text(self, text: str) -> str:
        text = redact(encodable(text)).replace("\0", "\ufffd")
        if any(spelling in text for spelling in self._spellings):  # much quicker than the pattern
            text = self._local.sub("…", text)
        if "@" in text:
            text = _PASSWORD.sub("", text)
        if len(text) <= MAX_CHARS:
            return text
        tail = MAX_CHARS // 5  # a prompt often ends with its question
        return f"{text[: MAX_CHARS - tail]}\n[{len(text) - MAX_CHARS:,} characters cut]\n{text[-tail:]}"


def _folders(config: Any) -> Iterator[PurePosixPath | PureWindowsPath]:
    """The folder of each absolute path in a config, which may have been written on another system."""
    if isinstance(config, dict | list):
        for item in config.values() if isinstance(config, dict) else config:
            yield from _folders(item)
    elif isinstance(config, str):
        path = PurePosixPath(config) if config.startswith("/") else PureWindowsPath(config)
        if path.is_absolute() and len(path.parts) > 2:
            yield path.parent
