"""From overrides to one plain config for each combination. Every command expands through here."""

import itertools
import json
import logging
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from evalcore import registry
from evalcore.config.overrides import GROUPS, Override, parse, put
from evalcore.config.presets import KINDS, Presets, resolve
from evalcore.contracts.judge import ModelJudge
from evalcore.contracts.options import Plugin, lookup
from evalcore.store.manifest import CellEntry

log = logging.getLogger("evalcore")


@dataclass
class Draft:
    """One combination, with one judge, before it is validated."""

    config: dict[str, Any]
    overrides: dict[str, Any]  # the values that chose and changed its groups
    stored: CellEntry | None = None  # the folder's cell that it was made from


def expand(texts: Sequence[str]) -> tuple[list[Draft], list[Override]]:
    """The combinations that a command asks for, and its overrides with those of its experiment."""
    presets = Presets()
    if len({text for text in texts if text.startswith("vendor=")}) > 1:
        log.warning("Only the last vendor= counts. To compare several, write vendor=a,b.")
    overrides = parse(texts, presets.options)
    experiment = choices_of([override for override in overrides if override.key == "experiment"])
    listed = (experiment and lookup(presets.compose(experiment), "hydra.sweeper.params")) or {}
    texts = [*(f"{key}={_as_text(value)}" for key, value in listed.items()), *texts]
    overrides = parse(texts, presets.options)
    starts = [(Draft(presets.compose(choices_of(each)), {}), each) for each in combinations(overrides)]
    return apply(starts, presets), overrides


def apply(starts: list[tuple[Draft, tuple[Override, ...]]], presets: Presets) -> list[Draft]:
    """Set each value in the cells whose plugin has that option: `judge.model` passes `exact` by."""
    taken = {o.key for draft, each in starts for o in each if accepts(draft.config, o.key)}
    for draft, each in starts:
        draft.config.pop("hydra", None)
        for override in sorted(each, key=lambda override: override.key.count(".")):
            key, (value,) = override.key, override.values
            # An option that no cell has is set everywhere, for validation to refuse with the nearest name.
            if key in taken and not accepts(draft.config, key):
                continue
            if override.group in GROUPS and not (key in GROUPS and value is None):
                draft.overrides[key] = value
            if key not in GROUPS and (override.group not in GROUPS or override.group in draft.config):
                set_option(draft.config, key, deepcopy(value), presets)
        _spell_out_judge_model(draft.config, presets)
        draft.config = resolve(draft.config)
    return [draft for draft, _ in starts]


def set_option(config: dict[str, Any], key: str, value: Any, presets: Presets) -> None:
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


def accepts(config: dict[str, Any], key: str) -> bool:
    group, *path = key.split(".")
    return not path or group not in KINDS or path[0] in _plugin(config, group).model_fields


def combinations(overrides: list[Override]) -> Iterator[tuple[Override, ...]]:
    return itertools.product(*(override.each() for override in overrides))


def choices_of(overrides: Sequence[Override]) -> dict[str, str]:
    return {o.key: str(o.values[0]) for o in overrides if o.key in GROUPS and o.values[0] is not None}


def _as_text(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(_as_text, value))
    return value if isinstance(value, str) else json.dumps(value)
