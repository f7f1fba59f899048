"""Taking API keys and this machine's paths out of what a vendor is sent."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath
from typing import Any

from evalcore.contracts.nested import flatten, map_text
from evalcore.report.sharing import FolderHider, home_folder
from evalcore.results.sweep import Sweep
from evalcore.secrets import load_env, read_api_key, redact_record

_PATH_MARK = "[path]"
_ANY_PATH = re.compile(r"""(?:file://|(?<![\w./:~-])~?)/[^\s/'"]+/[^\s'"]*|\b[A-Za-z]:\\[^\s'"]+""")


class Scrubber:
    """Records may hold a secret that was not known when they were stored."""

    def __init__(self, sweep: Sweep) -> None:
        load_env()
        options: list[tuple[str, Any]] = []
        for cell in sweep.manifest.cells:
            for variable in cell.api_key_variables.values():
                read_api_key([variable])
            options += flatten(cell.config).items()

        folders = [home_folder(), Path.cwd(), sweep.folder.resolve(), *_paths(options)]
        self._hide_folders = FolderHider([folder for folder in folders if folder.name], _PATH_MARK)

    def __call__(self, data: Any) -> Any:
        """A copy of plain data that may be sent."""
        return map_text(data, self._scrub)

    def _scrub(self, text: str) -> str:
        return self._hide_folders(redact_record(text))


def without_any_path(text: str) -> str:
    """For text that was written on this machine. In a web page, such words would be part of the evidence."""
    return _ANY_PATH.sub(_PATH_MARK, text)


def _paths(options: list[tuple[str, Any]]) -> Iterator[PurePath]:
    """Those that the options name, with their folders. The sweep may have run on another machine."""
    for _, value in options:
        for text in value if isinstance(value, list) else [value]:
            for word in [text, *text.split()] if isinstance(text, str) else []:
                path = PurePosixPath(word) if word.startswith("/") else PureWindowsPath(word)
                if path.is_absolute():
                    yield from (each for each in (path, path.parent) if _is_telling(each))


def _is_telling(path: PurePath) -> bool:
    """A folder at the top, such as /search, says nothing of its machine, and may be a vendor's endpoint."""
    return len(path.parts) > 2
