"""The files that make up a user's own agent, and which changes to them are edits.

A file does not say who wrote it. So a run learns from its first trials what the agent writes, and notes that
in the sweep's folder. Any other change is an edit.
"""
# The files are looked at after every trial, and that is several times as fast with paths as text.
# ruff: noqa: PTH116, PTH120, PTH122, PTH207

import fnmatch
import glob
import json
import os
import re
import shlex
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from math import inf
from pathlib import Path
from stat import S_ISFIFO, S_ISREG
from time import monotonic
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
from evalcore.store.manifest import MANIFEST, Conditions
from evalcore.store.reader import Store

AGENT_FILE = "the agent's "  # begins the name of each such condition
MOST_FILES = 20_000
WRITTEN_FILES = "written files"  # the name and the key of the record that notes them

_LARGEST_BYTES = 5_000_000
_MOST_EDITS_NAMED = 5
_CODE = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".go", ".rs", ".java", ".cs", ".php")
_HAND_WRITTEN = (*_CODE, ".txt", ".md", ".json", ".yaml", ".yml", ".toml", ".j2", ".jinja", ".prompt")
_QUOTED_NAME = re.compile(r"""["'`]([\w./-]+\.\w+)["'`]""")
_ABSENT = "absent"
_RECORD = re.compile(
    r"\.(log|out|tmp|pid|pyc|ipynb|(db|sqlite3?)(-\w+)?)$|~$|(^|/)(log|trace|cache)s?(/|(\.\w+)?$)"
)
_NOT_SOURCE_FOLDERS = {"__pycache__", "node_modules", "site-packages"}
_MARKS_OF_OTHER_FOLDERS = {"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", MANIFEST}

Stamps: TypeAlias = dict[str, tuple[int, int]]
"""The time at which each file was written, and its size, by its path from the agent's folder."""


@runtime_checkable
class Program(Protocol):
    """A solver that runs the user's own agent."""

    @property
    def folder(self) -> Path: ...

    @property
    def ignore(self) -> tuple[str, ...]: ...

    def files(self) -> list[Path]: ...

    def model_addresses(self) -> dict[str, str]: ...


def is_watched(agent: Solver) -> bool:
    """A version that the user names stands for the files."""
    return "version" not in agent.model_fields_set


class AgentFiles:
    """Those in the agent's folder and beside its code, apart from what it writes."""

    def __init__(self, agent: Program, cell: Cell, store: Store) -> None:
        self._folder = agent.folder.resolve()
        self._named = {self._name(path) for path in agent.files()}
        self._roots = {"", *(os.path.dirname(name) for name in self._named if name.endswith(_CODE))}
        self._left_out = {self._name(path) for path in _files_of_the_sweep(cell, store)}
        self._ignore = agent.ignore
        patterns = [os.path.normpath(each) + below for each in agent.ignore for below in ("", "/*")]
        self._ignored = re.compile("|".join(map(fnmatch.translate, patterns)) or "$^")
        self._own_output = _own_output()
        # The same agent may be run from another place, and the same place may hold a variant of it.
        self._scopes = [digest(cell.entry.options["solver"])[:6], digest(str(self._folder))[:6]]
        self._made: set[str] = set()
        self._rewritten: set[str] = set()
        self._settled: set[str] = set()  # rewritten at first, and then left alone
        self._changes = Counter[str]()  # those that trials may have met before they were known for edits
        for note in _notes(store):
            if set(note["scopes"]) & set(self._scopes):
                self.note(note["files"])

    @property
    def rewritten(self) -> set[str]:
        """Files that were already there, and that every trial so far has changed."""
        return self._rewritten - self._settled

    @property
    def outputs(self) -> set[str]:
        return self._made | self.rewritten

    def note(self, files: dict[str, list[str]]) -> dict[str, Any]:
        """Gives the note from which later runs learn the same."""
        self._made.update(files["made"])
        self._changes.update(files["changed"])
        self._rewritten.update(files["rewritten"])
        self._settled.update(files["settled"])
        return {"name": WRITTEN_FILES, "files": files, "scopes": self._scopes}

    def conditions(self) -> Conditions:
        """A digest of each file, and of the list of each folder that holds only the agent's."""
        stamps = dict(islice(self._walk(), MOST_FILES + 1))
        if len(stamps) > MOST_FILES:
            raise Refusal(
                f"{self._folder} has over {MOST_FILES:,} files, too many to watch for edits. Give the agent "
                "a folder of its own, or leave some out, as in solver.ignore=data."
            )
        # A mark for each early change, so that undoing it does not clear the trials that met it.
        found = {
            name: self.content(name) + "+" * self._changes[name] for name in stamps.keys() - self.rewritten
        }
        found |= dict.fromkeys(self._looked_for(stamps), _ABSENT)
        lists = defaultdict(list)
        for folder, name in map(os.path.split, sorted(stamps)):
            lists[folder].append(name)
        for folder in set(map(os.path.dirname, stamps.keys() - self._named)) - self.mixed_folders():
            found[f"{folder}/"] = digest(lists[folder])[:8]
        return {_condition(name, scope): found[name] for scope in self._scopes for name in sorted(found)}

    def contents_in(self, conditions: Conditions) -> dict[str, str]:
        start, _, end = _condition("\0", self._scopes[0]).partition("\0")
        return {
            name[len(start) : -len(end)]: value.rstrip("+")
            for name, value in conditions.items()
            if name.startswith(start) and name.endswith(end) and value != _ABSENT
        }

    def content(self, name: str) -> str:
        try:
            return file_digest(self._folder / name)[:8]
        except OSError:
            return "unreadable"

    def mixed_folders(self) -> set[str]:
        """Files may come and go in these. The top is one, as it is often the working directory."""
        others = [*self.outputs, *self._left_out, *map(os.path.normpath, self._ignore)]
        return self._roots | set(map(os.path.dirname, others))

    def stamps(self) -> Stamps:
        return dict(self._walk())

    def override_to_ignore(self, names: list[str]) -> str:
        """A numbered file is seldom the only one."""
        patterns = {*self._ignore, *(re.sub(r"\d+", "*", glob.escape(name)) for name in names)}
        return shlex.quote(f"solver.ignore={json.dumps(sorted(patterns), ensure_ascii=False)}")

    def _looked_for(self, stamps: Stamps) -> Iterator[str]:
        """The files that the code at the top names, and that are not there, such as an optional config."""
        code = (name for name in stamps if name.endswith(_CODE) and os.path.dirname(name) in self._roots)
        outputs = self.outputs
        for source in code:
            with suppress(OSError):
                text = (self._folder / source).read_text("utf-8", errors="replace")
                for name in map(os.path.normpath, _QUOTED_NAME.findall(text)):
                    is_watched = name not in outputs and not self._ignored.match(name)
                    if is_watched and name.endswith(_HAND_WRITTEN) and not (self._folder / name).exists():
                        yield name

    def _name(self, path: Path) -> str:
        return os.path.relpath(path.resolve(), self._folder)

    def _walk(self) -> Iterator[tuple[str, tuple[int, int]]]:
        folder = f"{self._folder}/"
        found = (name for root in self._roots for name in self._names_in(root))
        for name in chain(self._named, found):
            is_a_record = not name.endswith(_CODE) and _RECORD.search(name)
            if is_a_record or name in self._made:
                continue
            try:
                stat = os.stat(folder + name)
            except OSError:  # the agent cannot read it either
                continue
            if (stat.st_dev, stat.st_ino) in self._own_output or self._ignored.match(name):
                self._left_out.add(name)  # so that its folder is a mixed one
            elif S_ISREG(stat.st_mode) and stat.st_size <= _LARGEST_BYTES:
                yield name, (stat.st_mtime_ns, stat.st_size)

    def _names_in(self, folder: str) -> Iterator[str]:
        try:
            entries = {entry.name: entry for entry in os.scandir(self._folder / folder)}
        except OSError:
            return
        if folder not in self._roots and (
            entries.keys() & _MARKS_OF_OTHER_FOLDERS or self._ignored.match(folder)
        ):
            return
        for last, entry in entries.items():
            name = f"{folder}/{last}" if folder else last
            if last.startswith(".") or last in _NOT_SOURCE_FOLDERS or name in self._left_out:
                continue
            if not entry.is_dir(follow_symlinks=False):
                yield name
            elif (name := self._name(Path(entry))) not in {".", *self._roots}:
                yield from self._names_in(name)


class EditWatch:
    """Holds the files against the conditions that a run stamps its trials with.

    Code is watched from the start, and any other file once a whole trial has left it alone. So a file that
    was already there passes for an output only while every trial changes it, in this run and in later ones.
    """

    def __init__(self, files: AgentFiles, conditions: Conditions) -> None:
        self.files = files
        self.latest: Stamps = {}
        self.edited: list[str] = []
        self._looked_at = -inf
        self._surveyed = files.contents_in(conditions)
        self._unwatched = {name for name in self._surveyed if not name.endswith(_CODE)}
        self._changed: dict[str, str] = {}  # what each file held after its first change
        self._has_seen_a_trial = False

    def look(self, before: Stamps | None = None, since: float = inf) -> dict[str, Any] | None:
        """Returns a note of what it has learned, if anything.

        `before` is `latest` as it was at the start of a trial that has now given its answer.
        The files are not read again if that was last done after the time `since`.
        """
        earlier = self.latest or {name: (0, 0) for name in self._surveyed if not name.endswith("/")}
        if self._looked_at <= since:
            self._looked_at, self.latest = monotonic(), self.files.stamps()
        touched = {name for name, _ in self.latest.items() ^ earlier.items()} - self.files.outputs
        made = touched - self._surveyed.keys()
        outputs, added = self._outputs_and_additions(made)
        learned: dict[str, list[str]] = {
            "made": sorted(outputs),
            "changed": [],
            "rewritten": [],
            "settled": [],
        }
        for name in touched - made:
            content = self.files.content(name)
            if content == self._surveyed[name]:
                continue
            if name in self._unwatched and content != self._changed.get(name):
                learned["rewritten" if name in self._changed else "changed"].append(name)
            self._changed.setdefault(name, content)
        if before is not None:
            present = self.files.rewritten & before.keys()
            learned["settled"] = [name for name in present if before[name] == self.latest.get(name)]
            self._unwatched = {name for name in self._unwatched if before.get(name) != self.latest.get(name)}
            self._has_seen_a_trial = True
        note = self.files.note(learned) if any(learned.values()) else None
        edits = (self._changed.keys() - self._unwatched - self.files.outputs) | added | {*learned["settled"]}
        self.edited = self.edited or sorted(edits)[:_MOST_EDITS_NAMED]
        return note

    def _outputs_and_additions(self, made: set[str]) -> tuple[set[str], set[str]]:
        """The rest of the new files may be the user's notes, or parts of an agent to come."""
        if not (made and self._has_seen_a_trial):
            return set(made), set()
        kinds, mixed = set(map(_kind, self.files.outputs)), self.files.mixed_folders()
        listed = {each for each in map(os.path.dirname, made) if f"{each}/" in self._surveyed} - mixed
        unlike = {name for name in made if _kind(name) not in kinds}
        added = {name for name in unlike if os.path.dirname(name) in listed}
        return made - added - {name for name in unlike if name.endswith(_HAND_WRITTEN)}, added


def _kind(name: str) -> tuple[str, str]:
    """The topmost folder that a file is in, and its suffix."""
    return os.path.dirname(name).partition("/")[0], os.path.splitext(name)[1]


def _condition(name: str, scope: str) -> str:
    return f"{AGENT_FILE}{name} #{scope}"


def _own_output() -> set[tuple[int, int]]:
    """The device and inode of each file that evalcore prints to. Only Linux shows those behind a `tee`."""
    stats = []
    with suppress(OSError):
        stats += [os.fstat(1), os.fstat(2)]
    pipes = [stat for stat in stats if S_ISFIFO(stat.st_mode)]
    for descriptors in glob.glob("/proc/[0-9]*/fd") if pipes else []:
        with suppress(OSError):
            if any(os.path.samestat(os.stat(f"{descriptors}/0"), pipe) for pipe in pipes):
                stats += [entry.stat() for entry in os.scandir(descriptors)]
    return {(stat.st_dev, stat.st_ino) for stat in stats}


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
