"""A folder's cells as drafts again. Stored text stays text, and only secrets are filled back in."""

from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalcore.config.expand import Draft
from evalcore.config.overrides import put
from evalcore.config.presets import Presets
from evalcore.config.quoting import literal
from evalcore.plan.secret_options import fill_in_secrets
from evalcore.secrets import is_hidden
from evalcore.store.manifest import AXES, CellEntry, JudgeEntry, Manifest, damaged, read_manifest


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
        fill_in_secrets(config, variables, presets)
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
