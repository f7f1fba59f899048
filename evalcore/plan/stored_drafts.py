"""A folder's cells as drafts again. Stored text stays text, and only secrets are filled back in."""

import json
import os
from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalcore.config.expand import Draft
from evalcore.config.overrides import put
from evalcore.config.presets import Presets
from evalcore.config.quoting import literal
from evalcore.contracts.nested import flatten, map_text
from evalcore.contracts.options import lookup
from evalcore.errors import Refusal
from evalcore.plan.cells import Cell
from evalcore.store.hidden import Secrets, is_hidden, reveal, without_passwords
from evalcore.store.manifest import AXES, CellEntry, JudgeEntry, Manifest, damaged, read_manifest

_HANDED_OVER = "EVALCORE_WORKER_URLS"


@dataclass(frozen=True)
class StoredDrafts:
    """A draft for each cell and judge of a folder. Each is ready for `apply`."""

    active: list[Draft]
    retired: list[Draft]  # with a judge that another has taken the place of


def stored_drafts(folder: Path, presets: Presets) -> StoredDrafts:
    """Call `check_trust` first: this reads the variables that the folder names."""
    manifest = read_manifest(folder, with_passwords=True)
    drafts = StoredDrafts([], [])
    for cell in manifest.cells:
        for judge in cell.judges:
            config = stored_config(manifest, cell, judge, presets)
            draft = Draft(literal(config), overrides=dict(cell.overrides), stored=cell)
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
        _fill_in_secrets(config, variables, presets)
    return config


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


def presets_like(presets: Presets, group: str, name: object) -> list[dict[str, Any]]:
    """The presets here that a stored group may have come from. A model's name need not be its preset's."""
    names = [option for option in presets.options(group) if option == name]
    plain = {}
    if group == "model":
        names = presets.options(group)
        plain = presets.plain_presets(group)
    found = []
    for option in names:
        try:
            found.append(plain.get(option) or presets.preset(group, option))
        except Refusal:  # a broken preset vouches for nothing
            continue
    return found


def hand_over_passwords(cells: Iterable[Cell]) -> None:
    """Put the URLs that hold a password in the environment, where workers find them. No file may hold one."""
    urls = {}
    used = [part for cell in cells for part in (cell.backend, cell.model, cell.solver, *cell.judges) if part]
    for options in used:
        for value in flatten(options.model_dump(warnings=False)).values():
            if isinstance(value, str) and without_passwords(value) != value:
                urls[without_passwords(value)] = value
    if urls:
        os.environ[_HANDED_OVER] = json.dumps(urls)


def with_passwords_handed_over(config: dict[str, Any]) -> dict[str, Any]:
    urls = json.loads(os.environ.get(_HANDED_OVER, "{}"))
    return dict(map_text(config, lambda text: urls.get(text, text)))


def _fill_in_secrets(
    config: dict[str, Any], variables: Mapping[str, Iterable[str]], presets: Presets
) -> None:
    for option, value in flatten(config).items():
        if not is_hidden(value):
            continue
        revealed = reveal(value, variables.get(option, ())) if isinstance(value, str) else value
        if is_hidden(revealed):
            revealed = _from_a_preset(config, option, value, presets)
        if revealed != value:
            put(config, option, revealed)


def _from_a_preset(config: dict[str, Any], option: str, hidden: object, presets: Presets) -> object:
    """What a preset here has for an option, if that is the stored value with its secret."""
    group, _, within = option.replace("judge.model.", "model.", 1).partition(".")
    secrets = Secrets()
    for preset in presets_like(presets, group, lookup(config, f"{group}.name")):
        value = lookup(preset, within)
        if secrets.hide(value) == hidden:
            return value
    return hidden
