"""The files that make up a user's own agent, and which changes to them are edits.

A file does not say who wrote it. So a run learns from its first trials what the agent writes, and notes that
in the sweep's folder. Any other change is an edit.
"""

import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from stat import S_ISREG
from typing import Any, Protocol, TypeAlias, runtime_checkable

from evalcore import registry
from evalcore.config.overrides import GROUPS
from evalcore.contracts.backend import Backend
from evalcore.contracts.judge import Judge
from evalcore.contracts.loader import Loader
from evalcore.contracts.solver import Solver
from evalcore.errors import Refusal
from evalcore.identity import digest, file_digest
from evalcore.plan.cells import Cell
from evalcore.store.manifest import Conditions, has_manifest
from evalcore.store.reader import Store

MOST_FILES = 20_000
WRITTEN_FILES = "written files"  # the name and the key of the record that notes them

_LARGEST_BYTES = 5_000_000
_CODE = {".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".go", ".rs", ".java", ".cs", ".php"}
_HAND_WRITTEN = _CODE | {".txt", ".md", ".json", ".yaml", ".yml", ".toml", ".j2", ".jinja", ".prompt"}
_RECORD = re.compile(
    r"\.(log|out|tmp|pid|pyc|ipynb|(db|sqlite3?)(-\w+)?)$|~$|(^|/)(log|trace|cache)s?(/|(\.\w+)?$)"
)
_NOT_SOURCE_FOLDERS = {"__pycache__", "node_modules", "site-packages"}
_MARKS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")
_CHANGES_OF_AN_OUTPUT = 2  # one change of a text may be the user's, made just after the run began

Stamps: TypeAlias = dict[Path, tuple[int, int]]
"""The time at which each file was written, and its size."""


@runtime_checkable
class Program(Protocol):
    """A solver that runs the user's own agent."""

    @property
    def folder(self) -> Path: ...

    def files(self) -> list[Path]: ...

    def model_addresses(self) -> dict[str, str]: ...


def is_watched(agent: Solver) -> bool:
    """A version that the user names stands for the files."""
    return "version" not in agent.model_fields_set


class AgentFiles:
    """Those in the agent's folder and beside its code, apart from what it writes."""

    def __init__(self, agent: Program, cell: Cell, store: Store) -> None:
        self._folder = agent.folder.resolve()
        self._named = {path.resolve() for path in agent.files()}
        self._roots = {self._folder, *(path.parent for path in self._named if path.suffix in _CODE)}
        self._left_out = _files_of_the_sweep(cell, store)
        # The same agent may be run from another place, and the same place may hold a variant of it.
        self._scopes = [digest(cell.entry.options["solver"])[:6], digest(str(self._folder))[:6]]
        self._changes = Counter[Path]()  # those that were taken for the agent's own
        for note in _notes(store):
            if set(note["scopes"]) & set(self._scopes):
                for name, count in note["changes"].items():
                    self._changes[Path(os.path.normpath(self._folder / name))] += count

    @property
    def outputs(self) -> set[Path]:
        return {path for path, changes in self._changes.items() if changes >= _CHANGES_OF_AN_OUTPUT}

    def note(self, changes: Counter[Path]) -> dict[str, Any]:
        """Take these changes for the agent's own, and give the note from which later runs learn that."""
        self._changes += changes
        by_name = {self.relative(path): count for path, count in changes.items()}
        return {"name": WRITTEN_FILES, "changes": by_name, "scopes": self._scopes}

    def conditions(self) -> Conditions:
        """A digest of each file, and of the list of each folder that the agent adds nothing to."""
        if next(islice(self._walk(), MOST_FILES, None), None):
            raise Refusal(
                f"{self._folder} has over {MOST_FILES:,} files, too many to watch for edits. "
                "Give the agent a folder of its own, or name its version, as in solver.version=v1."
            )
        stamps = self.stamps()
        found = {self.relative(path): _content(path) for path in stamps}
        lists = defaultdict(list)
        for path in filter(self._is_listed, sorted(stamps)):
            lists[path.parent].append(path.name)
        for folder in lists.keys() - self.folders_written_to():
            found[f"{self.relative(folder)}/"] = digest(lists[folder])[:8]
        return {_condition(name, scope): found[name] for scope in self._scopes for name in sorted(found)}

    def content_in(self, conditions: Conditions, path: Path) -> str | None:
        return conditions.get(_condition(self.relative(path), self._scopes[0]))

    def folders_written_to(self) -> set[Path]:
        return {path.parent for path in self.outputs if self._is_listed(path)}

    def relative(self, path: Path) -> str:
        return os.path.relpath(path, self._folder)

    def stamps(self) -> Stamps:
        """An empty file counts as none, since the shell makes one for evalcore's own output."""
        stamps = {}
        for path in {*self._named, *self._walk()} - self.outputs:
            is_a_record = path.suffix not in _CODE and _RECORD.search(f"{path.parent.name}/{path.name}")
            with suppress(OSError):  # the agent cannot read it either
                stat = path.stat()
                if S_ISREG(stat.st_mode) and 0 < stat.st_size <= _LARGEST_BYTES and not is_a_record:
                    stamps[path] = (stat.st_mtime_ns, stat.st_size)
        return stamps

    def _is_listed(self, path: Path) -> bool:
        """The top of the folder is often the working directory, where datasets and results collect."""
        if path.parent in self._roots:
            return path.suffix in _HAND_WRITTEN
        return any(map(path.is_relative_to, self._roots))

    def _walk(self) -> Iterator[Path]:
        for place, folders, files in chain.from_iterable(map(os.walk, self._roots)):
            folders[:] = [name for name in folders if self._may_hold_source(Path(place, name))]
            paths = (Path(place, name) for name in files if not name.startswith("."))
            yield from (path for path in paths if path not in self._left_out)

    def _may_hold_source(self, folder: Path) -> bool:
        if folder.name.startswith(".") or folder.name in _NOT_SOURCE_FOLDERS or folder in self._left_out:
            return False
        is_installed = any(os.path.lexists(folder / mark) for mark in _MARKS_OF_AN_ENVIRONMENT)
        return not (is_installed or has_manifest(folder))


class EditWatch:
    """Holds the files against the conditions that a run stamps its trials with.

    Code is watched from the start, and any other file once a whole trial has left it alone.
    """

    def __init__(self, files: AgentFiles, conditions: Conditions) -> None:
        self.latest: Stamps = {}
        self.edited: list[str] = []
        self._files = files
        self._conditions = conditions
        self._contents: dict[Path, str | None] = {}  # of the files that have changed
        self._left_alone: set[Path] = set()
        self._known_folders: set[Path] = set()  # empty until a trial has shown where the agent makes files

    def look(self, before: Stamps | None = None) -> dict[str, Any] | None:
        """Returns a note of what the agent has written, if anything.

        `before` is `latest` as it was at the start of a trial that has now given its answer.
        """
        now = self._files.stamps()
        touched = {path for path, _ in now.items() ^ self.latest.items()} - self._files.outputs
        self.latest = now
        contents = {path: _content(path) if path in now else None for path in touched}
        changed = [
            path for path in touched if contents[path] != self._contents.get(path, self._surveyed(path))
        ]
        self._contents |= {path: contents[path] for path in changed}
        if before is not None:
            self._left_alone |= {path for path, stamp in now.items() if before.get(path) == stamp}
        edits = filter(self._is_an_edit, self._contents.keys() - self._files.outputs)
        self.edited = self.edited or sorted(map(self._files.relative, edits))
        if before is not None and not self._known_folders:
            self._known_folders = {path.parent for path in before}
        if self.edited or not changed:
            return None
        return self._files.note(Counter({path: self._weight(path) for path in changed}))

    def _surveyed(self, path: Path) -> str | None:
        return self._files.content_in(self._conditions, path)

    def _is_an_edit(self, path: Path) -> bool:
        if self._contents[path] == self._surveyed(path):
            return False
        if self._surveyed(path):
            return path.suffix in _CODE or path in self._left_alone
        is_where_it_makes_none = path.parent in self._known_folders - self._files.folders_written_to()
        return path.suffix in _HAND_WRITTEN and is_where_it_makes_none

    def _weight(self, path: Path) -> int:
        return 1 if self._surveyed(path) and path.suffix in _HAND_WRITTEN else _CHANGES_OF_AN_OUTPUT


def _condition(name: str, scope: str) -> str:
    return f"the agent's {name} #{scope}"


def _content(path: Path) -> str:
    try:
        return file_digest(path)[:8]
    except OSError:
        return "unreadable"


def _notes(store: Store) -> list[dict[str, Any]]:
    if not store.cells:
        return []
    calls = store.calls()
    return [call.request for call in store.read_calls(calls["id"][calls["search_key"] == WRITTEN_FILES])]


def _files_of_the_sweep(cell: Cell, store: Store) -> set[Path]:
    """They may lie in the agent's folder."""
    script = getattr(sys.modules["__main__"], "__file__", "")  # it holds the command
    plugins = [registry.names(kind, built_in=False) for kind in (Backend, Judge, Loader, Solver)]
    paths = [store.folder, Path(script), *(Path("conf", group) for group in GROUPS)]
    paths += [Path("plugins", f"{name}.py") for names in plugins for name in names]
    paths += [value for _, value in cell.loader if isinstance(value, Path)]
    return {path.resolve() for path in paths}
