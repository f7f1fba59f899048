"""What a cell's trials run under besides its options: code, prompts and the addresses of servers.

No key holds these, so an edit orphans no result. Each trial records them, and trials that differ in them are
not set against each other.
"""

import inspect
import os
import sys
from collections.abc import Container, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Protocol, runtime_checkable

from evalcore import registry
from evalcore.calls.models.apis import ANTHROPIC, OPENAI
from evalcore.contracts.backend import Backend
from evalcore.contracts.model import Model, models_in
from evalcore.contracts.options import Plugin, lookup
from evalcore.errors import Refusal
from evalcore.identity import digest, file_digest
from evalcore.plan.cells import Cell
from evalcore.plan.checks import base_url
from evalcore.plan.continuing import has_same_content
from evalcore.plan.keys import KeyMaker, flat_options
from evalcore.secrets import Secrets
from evalcore.store.manifest import CellEntry, Conditions, Role, conditions_id, has_manifest
from evalcore.store.reader import Store

MOST_FILES_OF_AN_AGENT = 20_000
ADDRESS = "the address of "  # begins the name of each such condition

_LARGEST_SOURCE_BYTES = 5_000_000
_CODE = {".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".go", ".rs", ".java", ".cs", ".php"}
_NOT_SOURCE = {".log", ".out", ".tmp", ".pyc", ".ipynb", ".db", ".sqlite", ".sqlite3"}
_NOT_SOURCE_FOLDERS = {"__pycache__", "node_modules", "site-packages"}
_MARKS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")


@runtime_checkable
class _Program(Protocol):
    """A solver that runs the user's own agent."""

    folder: Path

    def files(self) -> list[Path]: ...


class Surveyor:
    """Finds the present conditions of the cells that are to join one folder."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._file_digests: dict[Path, str] = {}
        self._sources: dict[tuple[Path, ...], dict[Path, str]] = {}

    def surveyed(self, cell: Cell) -> Cell:
        judges_models = [model for judge in cell.judges for model in models_in(judge)]
        of_vendors = [self._of_plugin("vendor", each) | _address(each, each.backend) for each in cell.vendors]
        parts: dict[Role, Conditions] = {
            "vendor": {name: value for each in of_vendors for name, value in each.items()},
            "model": _addresses_of_models(cell),
            "solver": self._of_solver(cell),
            "judge": {name: value for model in judges_models for name, value in _of_model(model).items()},
        }
        parts = {role: part for role, part in parts.items() if part}
        cell = replace(cell, conditions={conditions_id(part): part for part in parts.values()})
        cell = cell.with_entry(conditions={role: conditions_id(part) for role, part in parts.items()})
        stored = next((old for old in self._store.cells if old.entry.id == cell.entry.id), None)
        if stored and stored.entry.predates_conditions:
            return self._with_assumed(cell, stored.entry, parts)
        return cell

    def _of_plugin(self, axis: Role, plugin: Plugin) -> Conditions:
        content = KeyMaker(Secrets(plugin.model_dump(warnings=False)).hide, self._file_digests)
        return {_content_name(axis, plugin): content.of_plugin(plugin)[:8], **_plugin_file(plugin)}

    def _of_solver(self, cell: Cell) -> Conditions:
        solver = cell.solver
        if not isinstance(solver, _Program):
            return self._of_plugin("solver", solver)
        found = {_content_name("solver", cell.solver): "", **_plugin_file(solver)}
        if "version" in solver.model_fields_set:
            return found
        if isinstance(code := solver.fingerprint(), str):  # of a function that has no file
            found[f"the agent {lookup(solver, 'function')}"] = code[:8]
        # The same agent may be run from another place, and the same place may hold a variant of it.
        folder = solver.folder.resolve()
        for scope in (digest(cell.entry.options["solver"])[:6], digest(str(folder))[:6]):
            for path, content in self._source_of(solver, cell).items():
                found[f"the agent's {os.path.relpath(path, folder)} #{scope}"] = content
        return found

    def _source_of(self, agent: _Program, cell: Cell) -> dict[Path, str]:
        """The digest of each file in the agent's folder or beside its code, but for those that it writes."""
        named = [path.resolve() for path in agent.files()]
        folders = (agent.folder.resolve(), *(path.parent for path in named if path.suffix in _CODE))
        if (*folders, *named) not in self._sources:
            ours = {Path("conf").resolve(), Path("plugins").resolve(), self._store.folder.resolve()}
            ours.add(Path(getattr(sys.modules["__main__"], "__file__", "")).resolve())  # it holds the command
            ours |= {value.resolve() for _, value in cell.loader if isinstance(value, Path)}
            paths = {*named, *(path for folder in folders for path in _files_in(folder, ours))}
            digests = {path: self._digest_of_source(path) for path in sorted(paths)}
            self._sources[*folders, *named] = {path: found for path, found in digests.items() if found}
        return self._sources[*folders, *named]

    def _digest_of_source(self, path: Path) -> str | None:
        """Each run begins with a survey, so whatever changed unseen before the last trial is an output."""
        try:
            stat = path.stat()
            if path.suffix in _NOT_SOURCE or stat.st_size > _LARGEST_SOURCE_BYTES or not path.is_file():
                return None
            content = file_digest(path)[:8]
        except OSError:  # the agent cannot read it either
            return None
        seen = self._seen_files.get(path.name, set())
        is_output = max(stat.st_mtime, stat.st_ctime) <= self._agents_last_ran_at and content not in seen
        return None if is_output and not (seen and path.suffix in _CODE) else content

    @cached_property
    def _seen_files(self) -> dict[str, set[str]]:
        """The digests that the folder has recorded, by the file's name."""
        seen: dict[str, set[str]] = {}
        for part in self._store.manifest.conditions.values():
            for name, content in part.items():
                file = name.removeprefix("the agent's ").rpartition(" #")[0]
                seen.setdefault(Path(file).name, set()).add(content)
        return seen

    @cached_property
    def _agents_last_ran_at(self) -> float:
        parts = self._store.manifest.conditions.items()
        of_agents = {key for key, part in parts if any(name.startswith("the agent's ") for name in part)}
        trials = self._store.trials.values()
        return max((each.ended_at for each in trials if of_agents.intersection(each.conditions)), default=0)

    def _with_assumed(self, cell: Cell, old: CellEntry, present: dict[Role, Conditions]) -> Cell:
        """Trials that recorded no conditions had the present ones, unless the folder shows otherwise."""
        assumed = {role: dict(part) for role, part in present.items()}
        if not has_same_content(cell, old, self._store):  # its key does not tell whose has changed
            assumed["solver"][_content_name("solver", cell.solver)] = "earlier"
            if cell.backend.in_process or cell.backend.version > 1:
                assumed["vendor"][_content_name("vendor", cell.backend)] = "earlier"
        for role, part in assumed.items():
            for name in part:
                if name.startswith("plugins/") and role in old.plugin_files:
                    part[name] = old.plugin_files[role][:8]
                elif name.startswith(ADDRESS) and role in old.addresses:
                    part[name] = _address_digest(old.addresses[role][-1])
        by_id = {conditions_id(part): part for part in assumed.values()}
        cell = replace(cell, conditions=cell.conditions | by_id)
        return cell.with_entry(assumed_conditions=tuple(by_id), predates_conditions=False)


def _content_name(role: Role, plugin: Plugin) -> str:
    options = flat_options(plugin)
    scope = digest(Secrets(options).hide(options))[:6]
    return f"a prompt, corpus or version of the {role} '{plugin.name}' #{scope}"


def _plugin_file(plugin: Plugin) -> Conditions:
    content = registry.source_digest(plugin)
    return {f"plugins/{Path(inspect.getfile(type(plugin))).name}": content[:8]} if content else {}


def _addresses_of_models(cell: Cell) -> Conditions:
    if cell.solver.has_own_model:
        urls = {each.name: each.url().removeprefix(each.usual_url) for each in (OPENAI, ANTHROPIC)}
        return {f"{ADDRESS}{name} #agent": _address_digest(url) for name, url in urls.items()}
    return _of_model(cell.model) if cell.model else {}


def _of_model(model: Model) -> Conditions:
    if model.provider == ANTHROPIC.name and not model.base_url:
        return {f"{ADDRESS}anthropic": _address_digest(ANTHROPIC.url().removeprefix(ANTHROPIC.usual_url))}
    return _address(model, f"{model.provider or model.name} #{digest(model.keys())[:6]}")


def _address(service: Backend | Model, name: str) -> Conditions:
    """One that an option gives is part of the cell."""
    return {} if service.base_url else {ADDRESS + name: _address_digest(base_url(service))}


def _address_digest(url: str) -> str:
    return digest(Secrets().hide(url).rstrip("/"))[:8]


def _files_in(root: Path, left_out: Container[Path]) -> Iterator[Path]:
    """Without what is hidden or installed, and without the folders of sweeps."""
    count = 0
    for place, folders, files in os.walk(root):
        folders[:] = [name for name in folders if _may_hold_source(Path(place, name), left_out)]
        count += len(files)
        if count > MOST_FILES_OF_AN_AGENT:
            raise Refusal(
                f"{root} has over {MOST_FILES_OF_AN_AGENT:,} files, too many to watch for edits. "
                "Give the agent a folder of its own, or name its version, as in solver.version=v1."
            )
        paths = (Path(place, name) for name in files if not name.startswith("."))
        yield from (path for path in paths if path not in left_out)


def _may_hold_source(folder: Path, left_out: Container[Path]) -> bool:
    if folder.name.startswith(".") or folder.name in _NOT_SOURCE_FOLDERS or folder in left_out:
        return False
    is_installed = any(os.path.lexists(folder / mark) for mark in _MARKS_OF_AN_ENVIRONMENT)
    return not (is_installed or has_manifest(folder))
