"""From overrides to one plain config for each combination. Every command expands through here."""

import itertools
import json
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from evalcore import registry
from evalcore.contracts.judge import ModelJudge
from evalcore.contracts.options import Plugin, lookup
from evalcore.errors import Refusal
from evalcore.plan.overrides import GROUPS, Override, literal, parse, put
from evalcore.plan.presets import KINDS, Presets, resolve
from evalcore.store.manifest import Manifest

_CARRIED = ("rps", "model", "client")  # options that mean the same whatever the preset


@dataclass
class Draft:
    """One combination, with one judge, before it is validated."""

    config: dict[str, Any]
    overrides: dict[str, Any]  # the values that chose and changed its groups


def expand(texts: Sequence[str]) -> tuple[list[Draft], list[Override]]:
    """The combinations that a command asks for, and its overrides with those of its experiment."""
    presets = Presets()
    overrides = parse(texts, presets.options)
    experiment = _choices([override for override in overrides if override.key == "experiment"])
    listed = lookup(presets.compose(experiment), "hydra.sweeper.params") or {}
    texts = [*(f"{key}={_as_text(value)}" for key, value in listed.items()), *texts]
    overrides = parse(texts, presets.options)
    starts = [(Draft(presets.compose(_choices(each)), {}), each) for each in _combinations(overrides)]
    return _apply(starts, presets), overrides


def extend(manifest: Manifest, texts: Sequence[str]) -> tuple[list[Draft], list[Override]]:
    """A folder's cells as they were stored, with these overrides laid over them."""
    presets = Presets()
    overrides = parse(texts, presets.options)
    if keys := [override.key for override in overrides if override.key in ("experiment", "out")]:
        raise Refusal(f"'{keys[0]}' cannot be changed here. Run it as a new sweep, or with out=DIR.")
    stored = [
        Draft(
            literal({**manifest.settings.model_dump(mode="json"), **cell.config, "judge": judge.config}),
            cell.overrides,
        )
        for cell in manifest.cells
        for judge in cell.judges
        if judge.active
    ]
    starts = [
        (draft, each)
        for each in _combinations(overrides)
        for old in stored
        for draft in _rechosen(old, _choices(each), stored, presets)
    ]
    return _apply(starts, presets), overrides


def _rechosen(old: Draft, choices: dict[str, str], stored: list[Draft], presets: Presets) -> Iterator[Draft]:
    """A stored draft under other presets. One that the folder already has keeps its stored options."""
    if not choices:
        yield deepcopy(old)
        return
    (group, name), *others = choices.items()
    composed = presets.compose({k: v for k, v in old.overrides.items() if k in GROUPS} | {group: name})[group]
    known = [draft for draft in stored if draft.config[group]["name"] == composed["name"]]
    sources: Sequence[Draft | None] = [old] if old in known else [*known] or [None]
    for source in sources:
        draft = deepcopy(old)
        draft.config[group] = deepcopy(source.config[group] if source else composed)
        selector = registry.SELECTORS[KINDS[group]] if group in KINDS else "name"
        alike = group != "dataset" and composed.get(selector) == old.config[group].get(selector)
        for key, value in old.overrides.items():
            if key.startswith(f"{group}.") and not source:
                if (alike or key.split(".")[1] in _CARRIED) and _accepts(draft.config, key):
                    _set(draft.config, key, value, presets)
                else:
                    del draft.overrides[key]
        yield from _rechosen(draft, dict(others), stored, presets)


def _apply(starts: list[tuple[Draft, tuple[Override, ...]]], presets: Presets) -> list[Draft]:
    """Set each value in the cells whose plugin has that option: `judge.model` passes `exact` by."""
    taken = {o.key for draft, each in starts for o in each if _accepts(draft.config, o.key)}
    for draft, each in starts:
        draft.config.pop("hydra", None)
        for override in sorted(each, key=lambda override: override.key.count(".")):
            key, (value,) = override.key, override.values
            # An option that no cell has is set everywhere, for validation to refuse with the nearest name.
            if key in taken and not _accepts(draft.config, key):
                continue
            if override.group in GROUPS and not (key in GROUPS and value is None):
                draft.overrides[key] = value
            if key not in GROUPS and (override.group not in GROUPS or override.group in draft.config):
                _set(draft.config, key, deepcopy(value), presets)
        _spell_out_judge_model(draft.config, presets)
        draft.config = resolve(draft.config)
    return [draft for draft, _ in starts]


def _set(config: dict[str, Any], key: str, value: Any, presets: Presets) -> None:
    if key.startswith("judge.model."):
        _spell_out_judge_model(config, presets)
    put(config, key, value)


def _spell_out_judge_model(config: dict[str, Any], presets: Presets) -> None:
    """`judge.model` may be a preset's name or a litellm id, or be left to the plugin."""
    if not issubclass(judge := _plugin(config, "judge"), ModelJudge):
        return
    name = config["judge"].get("model") or judge.model_fields["model"].default.model_dump(
        exclude_defaults=True
    )
    if isinstance(name, str) and "${" not in name:
        name = (
            presets.compose({"model": name})["model"] if name in presets.options("model") else {"name": name}
        )
    config["judge"]["model"] = name


def _plugin(config: dict[str, Any], group: str) -> type[Plugin]:
    name = lookup(config, f"{group}.{registry.SELECTORS[KINDS[group]]}")
    return registry.find(KINDS[group], str(name)) if name else Plugin


def _accepts(config: dict[str, Any], key: str) -> bool:
    group, *path = key.split(".")
    return not path or group not in KINDS or path[0] in _plugin(config, group).model_fields


def _combinations(overrides: list[Override]) -> Iterator[tuple[Override, ...]]:
    return itertools.product(*(override.each() for override in overrides))


def _choices(overrides: Sequence[Override]) -> dict[str, str]:
    return {o.key: str(o.values[0]) for o in overrides if o.key in GROUPS and o.values[0] is not None}


def _as_text(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(_as_text, value))
    return value if isinstance(value, str) else json.dumps(value)
