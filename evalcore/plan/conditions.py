"""What a cell's trials run under besides its options: code, prompts and the addresses of servers.

No key holds these, so an edit orphans no result. Each trial records them, and trials that differ in them are
not set against each other.
"""

import inspect
from dataclasses import replace
from pathlib import Path

from evalcore import registry
from evalcore.calls.models.apis import ANTHROPIC
from evalcore.config.setups import removed_fields
from evalcore.contracts.backend import Backend
from evalcore.contracts.model import Model, models_in
from evalcore.contracts.options import Plugin, lookup
from evalcore.identity import digest
from evalcore.plan.agent_files import AgentFiles, Program, is_watched
from evalcore.plan.cells import Cell
from evalcore.plan.checks import base_url
from evalcore.plan.continuing import has_same_content
from evalcore.plan.keys import KeyMaker, flat_options
from evalcore.secrets import Secrets, without_secrets
from evalcore.store.manifest import CellEntry, Conditions, conditions_id
from evalcore.store.reader import Store

ADDRESS = "the address of "  # begins the name of each such condition


class Surveyor:
    """Finds the present conditions of the cells that are to join one folder."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._solvers: dict[str, Conditions] = {}  # by config, since many cells share one

    def surveyed(self, cell: Cell) -> Cell:
        """Of a cell that is only to be judged, only the judges are looked at."""
        addresses = [_of_model(model) for judge in cell.judges for model in models_in(judge)]
        parts = {"judge": {f"{name} #judge": value for each in addresses for name, value in each.items()}}
        if not cell.entry.judge_only:
            solver = repr(cell.entry.config["solver"])
            if solver not in self._solvers:
                self._solvers[solver] = self._of_solver(cell)
            parts |= {"model": _addresses_of_models(cell), "solver": self._solvers[solver]}
            for vendor in cell.vendors:
                role = "vendor" if vendor is cell.backend else f"vendor {vendor.name}"
                parts[role] = _of_plugin("vendor", vendor, cell.vendor_keys[vendor.name])
                parts[role] |= _address(vendor, vendor.backend)
        parts = {role: part for role, part in parts.items() if part}
        cell = replace(cell, conditions={conditions_id(part): part for part in parts.values()})
        cell = cell.with_entry(conditions={role: conditions_id(part) for role, part in parts.items()})
        has_moved = isinstance(cell.solver, Program) and not cell.solver.folder.is_dir()  # which is no edit
        if not cell.entry.predates_conditions or cell.entry.judge_only or has_moved:
            return cell
        stored = next(old.entry for old in self._store.cells if old.entry.id == cell.entry.id)
        return self._with_assumed(cell, stored, parts)

    def _of_solver(self, cell: Cell) -> Conditions:
        solver = cell.solver
        if not isinstance(solver, Program):
            keys = KeyMaker(Secrets(solver.model_dump(warnings=False)).hide)
            return _of_plugin("solver", solver, keys.of_plugin(solver))
        found = _of_plugin("solver", cell.solver, "")
        if not is_watched(cell.solver):
            return found
        if isinstance(code := solver.fingerprint(), str):  # of a function that has no file
            found[f"the agent {lookup(solver, 'function')}"] = code[:8]
        return found | AgentFiles(solver, cell, self._store).conditions()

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
    removed = [removed_fields(plugin)] if isinstance(plugin, Backend) else []
    scope = digest(without_secrets(options), *removed)[:6]
    return f"a prompt, corpus or version of the {role} '{plugin.name}' #{scope}"


def _of_plugin(role: str, plugin: Plugin, key: str) -> Conditions:
    found = {_content_name(role, plugin): key[:8]}
    if content := registry.source_digest(plugin):
        found[f"plugins/{Path(inspect.getfile(type(plugin))).name}"] = content[:8]
    return found


def _addresses_of_models(cell: Cell) -> Conditions:
    if isinstance(cell.solver, Program):
        urls = cell.solver.model_addresses()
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
    return digest(without_secrets(url).rstrip("/"))[:8]
