"""A folder's cells as drafts again. Stored text stays text, and only secrets are filled back in."""

import json
import os
from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalcore.config.composition import literal, put
from evalcore.config.expand import Draft
from evalcore.config.presets import Presets
from evalcore.contracts.nested import flatten
from evalcore.contracts.options import Options, lookup
from evalcore.errors import Refusal
from evalcore.plan.cells import Cell
from evalcore.secrets import MARK, URL_MARK, Secrets, is_hidden, is_secret, without_secrets
from evalcore.store.manifest import AXES, CellEntry, JudgeEntry, Manifest, damaged, read_manifest
from evalcore.store.vendors import Vendor, within

_HANDED_OVER = "EVALCORE_WORKER_URLS"


@dataclass(frozen=True)
class StoredDrafts:
    """A draft for each cell and judge of a folder. Each is ready for `apply`."""

    active: list[Draft]
    retired: list[Draft]  # with a judge that another has taken the place of


def stored_drafts(folder: Path, presets: Presets) -> StoredDrafts:
    """Call `check_trust` first: this reads the variables that the folder names."""
    manifest = read_manifest(folder, with_secrets=True)
    drafts = StoredDrafts([], [])
    for cell, hidden in zip(manifest.cells, read_manifest(folder).cells, strict=True):
        for judge in cell.judges:
            config = stored_config(manifest, cell, judge, presets)
            draft = Draft(literal(config), overrides=dict(hidden.overrides), stored=hidden)
            if judge.active:
                drafts.active.append(draft)
            else:
                drafts.retired.append(draft)
    return drafts


def check_resumable(manifest: Manifest, folder: Path) -> None:
    if not manifest.cells or not all(_is_whole(cell) for cell in manifest.cells):
        raise damaged(folder)


def _is_whole(cell: CellEntry) -> bool:
    has_every_axis = set(cell.names) == set(AXES) and set(cell.config) == set(cell.options) >= set(AXES)
    has_named_judges = all(isinstance(judge.config.get("name"), str) for judge in cell.judges)
    return has_every_axis and has_named_judges and any(judge.active for judge in cell.judges)


def stored_config(manifest: Manifest, cell: CellEntry, judge: JudgeEntry, presets: Presets) -> dict[str, Any]:
    """The whole config of a stored cell with one of its judges, with the secrets that can be found."""
    config: dict[Any, Any] = {
        **manifest.settings.model_dump(mode="json"),
        **cell.selection.model_dump(mode="json"),
        "repeats": cell.repeats,
        **deepcopy(cell.config),
        "judge": judge_config(judge),
    }
    if is_hidden(config):
        variables = variables_of("judge", judge.secret_variables)
        for axis in cell.config:
            variables |= variables_of(axis, cell.secret_variables)
        for member in _helping(config):
            prefix = f"vendor.{member.get('name')}."
            own = {
                name.replace(prefix, "vendor.", 1): found
                for name, found in variables.items()
                if name.startswith(prefix)
            }
            alone = {"vendor": dict(member)}
            _fill_in_secrets(alone, own, presets)
            member |= alone["vendor"]
        _fill_in_secrets(config, variables, presets)
    return config


def _helping(config: Mapping[Any, Any]) -> list[Vendor]:
    """The members of a setup. Their options are named as in a command: `vendor.NAME.OPTION`."""
    return list(within(config["vendor"]))[1:] if "vendor" in config else []


def variables_of(group: str, variables: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    """Those of an entry's `secret_variables` that belong to one group."""
    return {option: names for option, names in variables.items() if option.startswith(f"{group}.")}


def judge_config(judge: JudgeEntry) -> dict[str, Any]:
    """A stored judge's config, naming the model that it had even if that was left to the default."""
    config = deepcopy(judge.config)
    if "model.name" in judge.options and not config.get("model"):
        for option, value in judge.options.items():
            if option.startswith("model."):
                put(config, option, value)
    return config


def variables_in(config: Mapping[Any, Any]) -> dict[str, tuple[str, ...]]:
    """For each dotted option whose secrets the environment holds, the variables that would fill its marks."""
    config = {**config, **{f"vendor.{member['name']}": member for member in _helping(config)}}
    secrets = Secrets(config)
    given = flatten(config)
    found = {}
    for option, hidden in flatten(secrets.hide(config)).items():
        text = given[option]
        if isinstance(text, str) and text != hidden:
            variables = _variables_within(text, secrets)
            if _revealed(hidden, variables) == text:
                found[option] = variables
    return found


def _variables_within(text: str, secrets: Secrets) -> tuple[str, ...]:
    names: dict[str, str] = {}  # by value
    for name in sorted(os.environ, key=lambda name: (not is_secret(name, os.environ[name]), name)):
        value = os.environ[name].strip()
        if value and value in text and (value in secrets or secrets.hide(value) != value):
            names.setdefault(value, name)
    return tuple(names[value] for value in sorted(names, key=text.index))


def _revealed(text: str, variables: Iterable[str]) -> str:
    """Stored text with its marks filled in from these variables, in turn, as far as they are set."""
    for name in variables:
        value = os.environ.get(name, "").strip()
        if not value:
            break
        hidden = Secrets().hide(value)
        if hidden not in (value, MARK):  # such as a URL, whose password may go only to its own address
            text = text.replace(hidden, value, 1)
        elif URL_MARK in text:
            text = text.replace(URL_MARK, f"{value}@", 1)
        else:
            text = text.replace(MARK, value, 1)
    return text


def _fill_in_secrets(
    config: dict[str, Any], variables: Mapping[str, Iterable[str]], presets: Presets
) -> None:
    for option, value in flatten(config).items():
        if not is_hidden(value):
            continue
        revealed = _revealed(value, variables.get(option, ())) if isinstance(value, str) else value
        if is_hidden(revealed):
            revealed = _from_a_preset(config, option, value, presets)
        if revealed != value:
            put(config, option, revealed)


def _from_a_preset(config: dict[str, Any], option: str, hidden: object, presets: Presets) -> object:
    """What a preset here has for an option, if that is the stored value with its secret."""
    group, _, within = option.replace("judge.model.", "model.", 1).partition(".")
    for preset in presets_like(presets, group, lookup(config, f"{group}.name")):
        if lookup(without_secrets(preset), within) == hidden:
            return lookup(preset, within)
    return hidden


def presets_like(presets: Presets, group: str, name: object) -> list[dict[str, Any]]:
    """The presets here that a stored group may have come from. A model's name need not be its preset's."""
    names = [option for option in presets.options(group) if option == name]
    if group == "model":
        names = presets.options(group)
    found = []
    for option in names:
        try:
            found.append(presets.preset(group, option))
        except Refusal:  # a broken preset vouches for nothing
            continue
    return found


def hand_over_secrets(cells: Iterable[Cell]) -> None:
    """Put the options that hold a secret in the environment, where workers find them. No file may."""
    handed = {}
    for cell in cells:
        stored = cell.entry.config
        groups = {
            "vendor": _with_secrets(stored["vendor"], cell.backend),
            "model": _with_secrets(stored["model"], cell.model),
            "solver": _with_secrets(stored["solver"], cell.solver),
        }
        for entry, judge in cell.judging():
            options = groups | {"judge": _with_secrets(entry.config, judge)}
            if any(options.values()):
                handed[f"{cell.entry.id} {entry.key}"] = options
    os.environ[_HANDED_OVER] = json.dumps(handed)


def _with_secrets(stored: Mapping[str, Any], options: Options | None) -> dict[str, Any]:
    given = options.model_dump(mode="json", warnings=False) if options else {}
    return {name: value for name, value in given.items() if is_hidden(stored.get(name))}


def take_over_secrets(config: dict[str, Any], cell_id: str, judge_key: str) -> None:
    handed = json.loads(os.environ.get(_HANDED_OVER, "{}"))
    for group, options in handed.get(f"{cell_id} {judge_key}", {}).items():
        config[group] |= options
