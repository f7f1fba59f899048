"""Making values fit to leave this machine: no API key, no local path, nothing very long."""

import math
import sys
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath
from typing import Any

from evalcore.report.sharing import FolderHider, home_folder
from evalcore.secrets import redact_record
from evalcore.store.manifest import Manifest
from evalcore.text import encodable

MAX_CHARS = 10_000  # the usual budget's hits just fit
MAX_ITEMS = 100
_SHORT_CHARS = 100


class Scrubber:
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self._hide_folders = FolderHider(_local_folders(folder, manifest), "…")
        self._short_text = lru_cache(4096)(self._text)  # field names and labels recur in every span

    def __call__(self, value: Any) -> Any:
        """A copy of JSON-like data that is safe to upload."""
        if isinstance(value, str):
            return self._short_text(value) if len(value) < _SHORT_CHARS else self._text(value)
        if isinstance(value, dict):
            return {self._short_text(name): self(item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            items = [self(item) for item in value[:MAX_ITEMS]]
            if len(value) > MAX_ITEMS:
                items.append(f"[{len(value) - MAX_ITEMS:,} more items cut]")
            return items
        if isinstance(value, float) and not math.isfinite(value):
            return None
        return value

    def _text(self, text: str) -> str:
        text = redact_record(encodable(text)).replace("\0", "\ufffd")
        text = self._hide_folders(text)
        if len(text) <= MAX_CHARS:
            return text
        tail = MAX_CHARS // 5  # a prompt often ends with its question
        return f"{text[: MAX_CHARS - tail]}\n[{len(text) - MAX_CHARS:,} characters cut]\n{text[-tail:]}"


def _local_folders(folder: Path, manifest: Manifest) -> Iterator[PurePath]:
    installed_in = Path(__file__).parents[2]
    for path in (folder.absolute(), Path.cwd(), home_folder(), Path(sys.prefix), installed_in):
        if _may_name_a_person(path):
            yield path
    for cell in manifest.cells:
        yield from _folders_named_in(cell.config)
        for judge in cell.judges:
            yield from _folders_named_in(judge.config)


def _folders_named_in(config: Any) -> Iterator[PurePath]:
    """The folder of each absolute path in a config, which may have been written on another system."""
    if isinstance(config, dict):
        yield from _folders_named_in(list(config.values()))
    elif isinstance(config, list):
        for item in config:
            yield from _folders_named_in(item)
    elif isinstance(config, str):
        path = PurePosixPath(config) if config.startswith("/") else PureWindowsPath(config)
        if path.is_absolute() and _may_name_a_person(path):
            yield path.parent


def _may_name_a_person(path: PurePath) -> bool:
    """A folder such as /usr or /app gives nothing away, and web pages are full of them."""
    return len(path.parts) > 2
