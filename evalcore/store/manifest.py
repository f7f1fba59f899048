"""`sweep.json`: what a folder's sweep consists of."""

import json
import uuid
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar

from evalcore.contracts.nested import null_paths
from evalcore.errors import Refusal
from evalcore.identity import digest, seeded_order, trial_key
from evalcore.records import Record, Task
from evalcore.secrets import Secrets
from evalcore.settings import Selection, Settings
from evalcore.store.folder import inside, replace_file
from evalcore.store.migrate import FORMAT, check_format, migrate_manifest

MANIFEST = "sweep.json"
UNKNOWN_CONTENT = "unknown"
"""The `content_key` of an entry whose key was made from a secret that has since been taken out of it."""

Axis: TypeAlias = Literal["dataset", "vendor", "model", "budget", "solver", "filters"]
AXES: tuple[Axis, ...] = ("dataset", "vendor", "model", "budget", "solver")
"""Those that every cell has. `config`, `options` and `variants` have "filters" too, where any are set."""

Conditions: TypeAlias = dict[str, str]
"""By name, a digest of each file or address that a role depends on. " #" and a scope may follow."""


def conditions_id(conditions: Conditions) -> str:
    return digest(conditions)[:8]


def changed_conditions(
    ids: Iterable[str], others: Iterable[str], known: Mapping[str, Conditions]
) -> set[str]:
    """The names of those that both sides have, with different values."""
    theirs = set(others)
    changed = set()
    for key in set(ids) - theirs if theirs else ():
        if key not in known:
            changed.add(f"something that {MANIFEST} no longer records")
            continue
        for other in (known.get(other_key, {}) for other_key in theirs):
            changed |= {name for name, value in known[key].items() if other.get(name, value) != value}
    return changed


def spoken(conditions: Iterable[str]) -> list[str]:
    return sorted({name.partition(" #")[0] for name in conditions})


TIE = 0.5
"""What each side gets for one. A win gets 1."""


class Pairing(Record):
    """What a cell's win rate is measured against. Two win rates compare only if they have the same `key`."""

    cells: tuple[str, ...]  # the ids of all that are compared, this one among them
    anchor: str | None = None  # in a race, the one that each of the others meets
    key: str  # of the opponents' setups

    @property
    def orders_per_opponent(self) -> int:
        """How many of a pair's two orders are a trial's own cost. An anchor pays for none."""
        return 2 if self.anchor else 1

    def opponents(self, cell_id: str, task: Task, repeat: int) -> list[str]:
        """Its two neighbours in a ring, which for up to three cells are all the others.

        Each task has a ring of its own. A new cell takes a place in it, and the others keep their order.
        """
        if self.anchor:
            return [] if cell_id == self.anchor else [self.anchor]
        ring = sorted(self.cells, key=lambda other: seeded_order(repeat, f"{task.id} {other}"))
        place = ring.index(cell_id)
        neighbours = {ring[place - 1], ring[(place + 1) % len(ring)]}
        return [other for other in self.cells if other in neighbours]


class JudgeEntry(Record):
    label: str
    key: str  # of everything about the judge that can change a grade
    content_key: str = ""  # of the same, without any secret. While it is unchanged, `key` stands
    config: dict[str, Any]
    options: dict[str, Any] = {}
    active: bool = True  # false once another judge took its place; its verdicts are still reported
    defaults: dict[str, Any] = {}  # as in `CellEntry`
    secret_variables: dict[str, tuple[str, ...]] = {}  # as in `CellEntry`
    plugin_file: str | None = None  # a digest of its file, if that is in ./plugins/
    pairing: Pairing | None = None  # of a judge of pairs

    @property
    def scoring_key(self) -> str:
        """Equal where two scores mean the same. A win rate depends on the opponents too."""
        return digest(self.key, self.pairing.key) if self.pairing else self.key


class CellEntry(Record):
    """A cell as its folder stores it."""

    id: str  # stays the same for as long as the cell is in the folder

    # What it is. The rest is worked out from `config`, and is stored so that reading needs no plugin.
    config: dict[Axis, dict[str, Any]]  # resolved; enough to build the cell again
    names: dict[Axis, str]  # the model's is empty under a solver that uses none
    options: dict[Axis, dict[str, Any]]  # those that can change a result, by dotted name
    defaults: dict[Axis, dict[str, Any]] = {}  # of those that `options` omits while they are at it
    setup: str  # the key of the vendor, the model and the solver together
    content_key: str = ""  # of the same as they are now, without any secret. `setup` never changes
    budget: dict[str, Any]
    pinned: tuple[str, ...] = ()  # limits that a task's own budget may not change
    hits_asked: int | None = None  # how many a search asks for, which its price may depend on
    private: bool = False
    baseline: bool = False  # whether its vendor retrieves nothing
    own_model: bool = False  # whether its solver is an agent that chooses its model by itself
    ignores_params: bool = False  # whether its backend declares `params` incidental
    filter_fields: dict[str, str] = {}  # by filter, a digest of how its vendor is sent it

    # What it is called, which depends on the folder's other cells.
    label: str  # the vendor, and whatever else differs
    variants: dict[Axis, str]  # each name with the options that differ; equal variants are the same thing

    # What it is to do.
    judges: tuple[JudgeEntry, ...]  # the first gives `score`
    selection: Selection = Selection()
    tasks: str  # names a file in tasks/
    dataset_tasks: int | None = None  # how many there were to select from
    dataset_digest: str | None = None  # of the file that they were read from, if there is one
    repeats: int
    judge_only: bool = False  # the last command that took it in was only to grade its stored trials

    # How it was run.
    overrides: dict[str, Any]  # the values on the command line that composed this cell
    secret_variables: dict[str, tuple[str, ...]] = {}  # by dotted option, what fills the marks in `config`
    api_key_variables: dict[str, str] = {}  # that were read for "vendor", "model" and "judge.model"
    # The ids of those under which it was last to run, for "vendor" or each "vendor NAME", "model" and so on.
    conditions: dict[str, str] = {}
    assumed_conditions: tuple[str, ...] = ()  # for its trials that recorded none

    # What an older format noted instead, until `assumed_conditions` is worked out from it.
    predates_conditions: bool = False
    addresses: dict[str, tuple[str, ...]] = {}  # each base URL that was used, in turn; "" is the usual one
    plugin_files: dict[str, str] = {}  # a digest of each file in ./plugins/ that made its trials

    @property
    def filters(self) -> dict[str, Any]:
        return self.options.get("filters", {})

    @property
    def removed_fields(self) -> list[str]:
        """The request fields that a null in `vendor.params` removes. `options` leaves out every null."""
        params = self.config["vendor"].get("params")
        if self.ignores_params or not isinstance(params, dict):
            return []
        return null_paths(params, "params.")

    def budget_for(self, task: Task) -> dict[str, Any]:
        if not task.budget:
            return self.budget.copy()
        return self.budget | {name: limit for name, limit in task.budget.items() if name not in self.pinned}

    def trial_key(self, task: Task, repeat: int) -> str:
        return trial_key(self._setup_with(task.filters), self.budget_for(task), task, repeat)

    def _setup_with(self, task_filters: dict[str, Any]) -> str:
        if self.baseline or not (self.filters or task_filters):
            return self.setup
        names = {*self.filters, *task_filters}
        fields = {name: self.filter_fields.get(name) for name in names}
        return digest(self.setup, self.filters, task_filters, fields)


_Entry = TypeVar("_Entry", CellEntry, JudgeEntry)


LEAST_TASKS_OF_A_LOOK = 30  # a smaller run is a trial of the set-up, and seldom gives a verdict


class Look(Record):
    """A point at which the results were tested. Each further look is a further chance of a false winner."""

    cells: tuple[str, ...]  # by id
    tasks: int  # 0 stands for a race
    repeats: int


class Manifest(Record):
    format: int = FORMAT
    id: str  # random, and never changed
    name: str  # of the folder when it was made
    created_at: float
    commands: tuple[tuple[str, ...], ...]  # every command that ran into the folder, without the program
    ceiling_chosen: bool = False
    settings: Settings
    cells: tuple[CellEntry, ...]
    race_attempt: int = 1  # raised when a race starts again on other scores
    races_by_vendor: bool = False  # one race for each model, budget, solver and filters
    looks: tuple[Look, ...] = ()
    conditions: dict[str, Conditions] = {}  # all that its trials and calls have run under, by id

    def look_number(self, cell_id: str, trials: int) -> int:
        """Of a cell with so many trials, from 1. Going back to fewer goes back to the look that they had."""
        return 1 + sum(look.tasks * look.repeats < trials for look in self.looks if cell_id in look.cells)


def blank_manifest(folder: Path, settings: Settings, created_at: float) -> Manifest:
    """Of a sweep that has no cells yet."""
    name = folder.resolve().name
    return Manifest(
        id=uuid.uuid4().hex, name=name, created_at=created_at, commands=(), settings=settings, cells=()
    )


def has_manifest(folder: Path) -> bool:
    try:
        return (folder / MANIFEST).exists() or (folder / MANIFEST).is_symlink()
    except OSError:  # such as a name that is too long, which is refused when the folder is made
        return False


def read_manifest(folder: Path, *, with_secrets: bool = False) -> Manifest:
    """An older folder may hold a secret. It is hidden unless the caller has to run the config."""
    path = inside(folder, MANIFEST)
    try:
        data = json.loads(path.read_bytes())
        check_format(data["format"], path)
        migrate_manifest(data)
        manifest = Manifest.model_validate(data)
        return manifest if with_secrets else _without_secrets(manifest)
    except (FileNotFoundError, NotADirectoryError):
        raise Refusal(f"{folder} is not a sweep's folder: it has no {MANIFEST}. Check the path.") from None
    except OSError as error:
        raise Refusal(f"Cannot read {path}: {error.strerror}. Check the path and its permissions.") from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise damaged(folder) from error


def damaged(folder: Path) -> Refusal:
    return Refusal(
        f"{folder / MANIFEST} is damaged. Restore it, or remove it and run the first command again."
    )


def write_manifest(folder: Path, manifest: Manifest) -> None:
    data = _without_secrets(manifest).model_dump(mode="json")
    replace_file(inside(folder, MANIFEST), json.dumps(data, indent=1, ensure_ascii=False))


def _without_secrets(manifest: Manifest) -> Manifest:
    configs = [[cell.config, *(judge.config for judge in cell.judges)] for cell in manifest.cells]
    hide = Secrets([configs, manifest.settings.slurm]).hide
    cells = []
    labels: Counter[str] = Counter()
    for cell in manifest.cells:
        label = hide(cell.label)
        labels[label] += 1
        if labels[label] > 1 and label != cell.label:  # a secret was all that told two cells apart
            label += f" #{labels[label]}"
        judges = [_hidden(judge, label=hide(judge.label)) for judge in cell.judges]
        addresses = {axis: tuple(hide(urls)) for axis, urls in cell.addresses.items()}
        described = {"variants": hide(cell.variants), "overrides": hide(cell.overrides)}
        cells.append(_hidden(cell, label=label, judges=tuple(judges), addresses=addresses, **described))
    commands = tuple(tuple(hide(command)) for command in manifest.commands)
    settings = manifest.settings.model_copy(update={"slurm": hide(manifest.settings.slurm)})
    return manifest.model_copy(update={"cells": tuple(cells), "commands": commands, "settings": settings})


def _hidden(entry: _Entry, **changes: Any) -> _Entry:
    hide = Secrets(entry.config).hide
    changes |= {"config": hide(entry.config), "options": hide(entry.options)}
    if changes["options"] != entry.options:
        changes["content_key"] = UNKNOWN_CONTENT
    return entry.model_copy(update=changes)
