"""What a cell's trials run under besides its options: code, prompts and the addresses of servers.

No key holds these, so an edit orphans no result. Each trial records them, and trials that differ in them are
not set against each other.
"""

import inspect
import os
import re
import sys
from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Protocol, runtime_checkable

from evalcore import registry
from evalcore.calls.models.apis import ANTHROPIC, OPENAI
from evalcore.config.overrides import GROUPS
from evalcore.contracts.backend import Backend
from evalcore.contracts.judge import Judge
from evalcore.contracts.loader import Loader
from evalcore.contracts.model import Model, models_in
from evalcore.contracts.options import Plugin, lookup
from evalcore.contracts.solver import Solver
from evalcore.errors import Refusal
from evalcore.identity import digest, file_digest
from evalcore.plan.cells import Cell
from evalcore.plan.checks import base_url
from evalcore.plan.continuing import has_same_content
from evalcore.plan.keys import KeyMaker, flat_options
from evalcore.secrets import Secrets
from evalcore.store.manifest import CellEntry, Conditions, conditions_id, has_manifest
from evalcore.store.reader import Store

MOST_FILES_OF_AN_AGENT = 20_000
ADDRESS = "the address of "  # begins the name of each such condition

_LARGEST_SOURCE_BYTES = 5_000_000
_CODE = {".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".go", ".rs", ".java", ".cs", ".php"}
_DATA = {".json", ".jsonl", ".csv", ".tsv", ".pkl", ".pickle", ".parquet"}
_RECORD = re.compile(r"\.(log|out|tmp|pyc|ipynb|db|sqlite3?)$|(^|/)(log|trace|cache)s?(/|\.\w+$)")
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
        """Of a cell that is only to be judged, only the judges are looked at."""
        addresses = [_of_model(model) for judge in cell.judges for model in models_in(judge)]
        parts = {"judge": {f"{name} #judge": value for each in addresses for name, value in each.items()}}
        if not cell.entry.judge_only:
            parts |= {"model": _addresses_of_models(cell), "solver": self._of_solver(cell)}
            for vendor in cell.vendors:
                role = "vendor" if vendor is cell.backend else f"vendor {vendor.name}"
                parts[role] = self._of_plugin("vendor", vendor) | _address(vendor, vendor.backend)
        parts = {role: part for role, part in parts.items() if part}
        cell = replace(cell, conditions={conditions_id(part): part for part in parts.values()})
        cell = cell.with_entry(conditions={role: conditions_id(part) for role, part in parts.items()})
        if not cell.entry.predates_conditions or cell.entry.judge_only:
            return cell
        stored = next(old.entry for old in self._store.cells if old.entry.id == cell.entry.id)
        return self._with_assumed(cell, stored, parts)

    def _of_plugin(self, axis: str, plugin: Plugin) -> Conditions:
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
        """The digest of each file in the agent's folder or beside its code, and of each subfolder's list."""
        named = [path.resolve() for path in agent.files()]
        roots = (agent.folder.resolve(), *(path.parent for path in named if path.suffix in _CODE))
        if (*roots, *named) not in self._sources:
            ours = self._files_of_the_sweep(cell)
            paths = {*named, *(path for root in roots for path in _files_in(root, ours))}
            digests = {path: self._digest_of_source(path) for path in sorted(paths)}
            lists = defaultdict(list)
            for path, content in digests.items():
                if path.parent not in roots and (content or path.name in self._seen_files):
                    lists[path.parent].append(path.name)
            found = {path: content for path, content in digests.items() if content}
            self._sources[*roots, *named] = found | {
                folder: digest(names)[:8] for folder, names in lists.items()
            }
        return self._sources[*roots, *named]

    def _files_of_the_sweep(self, cell: Cell) -> set[Path]:
        """They may lie in the agent's folder."""
        script = getattr(sys.modules["__main__"], "__file__", "")  # it holds the command
        plugins = [registry.names(kind, built_in=False) for kind in (Backend, Judge, Loader, Solver)]
        paths = [self._store.folder, Path(script), *(Path("conf", group) for group in GROUPS)]
        paths += [Path("plugins", f"{name}.py") for names in plugins for name in names]
        paths += [value for _, value in cell.loader if isinstance(value, Path)]
        return {path.resolve() for path in paths}

    def _digest_of_source(self, path: Path) -> str | None:
        """Each run begins with a survey, so whatever changed unseen before the last trial changed in a run.

        That makes it an output, unless it was there before and is code, or a text that has not kept changing.
        """
        try:
            stat = path.stat()
            is_a_record = path.suffix not in _CODE and _RECORD.search(f"{path.parent.name}/{path.name}")
            if is_a_record or stat.st_size > _LARGEST_SOURCE_BYTES or not path.is_file():
                return None
            content = file_digest(path)[:8]
        except OSError:  # the agent cannot read it either
            return None
        seen = self._seen_files.get(path.name, set())
        if content in seen or max(stat.st_mtime, stat.st_ctime) > self._agents_last_ran_at:
            return content
        was_edited = path.suffix in _CODE or (path.suffix not in _DATA and len(seen) == 1)
        return content if seen and was_edited else None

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

    def _with_assumed(self, cell: Cell, old: CellEntry, present: dict[str, Conditions]) -> Cell:
        """Trials that recorded no conditions had the present ones, unless the folder shows otherwise."""
        assumed = {role: dict(part) for role, part in present.items() if role != "judge"}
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


def _content_name(role: str, plugin: Plugin) -> str:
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
