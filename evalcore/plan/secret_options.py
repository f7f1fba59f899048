"""A folder holds a mark in place of each secret in its config. This is how the secrets come back.

A resume takes each from the variable or the preset that it came from, and a worker from its environment.
"""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

from evalcore.config.overrides import put
from evalcore.config.presets import Presets
from evalcore.contracts.nested import flatten
from evalcore.contracts.options import Options, lookup
from evalcore.errors import Refusal
from evalcore.plan.cells import Cell
from evalcore.secrets import MARK, URL_MARK, Secrets, is_hidden, is_secret

_HANDED_OVER = "EVALCORE_WORKER_URLS"


def variables_in(config: Mapping[Any, Any]) -> dict[str, tuple[str, ...]]:
    """For each dotted option whose secrets the environment holds, the variables that would fill its marks."""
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


def fill_in_secrets(config: dict[str, Any], variables: Mapping[str, Iterable[str]], presets: Presets) -> None:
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
        if lookup(Secrets(preset).hide(preset), within) == hidden:
            return lookup(preset, within)
    return hidden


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
    hidden = {name for name, value in stored.items() if is_hidden(value)}
    return options.model_dump(mode="json", include=hidden, warnings=False) if options else {}


def take_over_secrets(config: dict[str, Any], cell_id: str, judge_key: str) -> None:
    handed = json.loads(os.environ.get(_HANDED_OVER, "{}"))
    for group, options in handed.get(f"{cell_id} {judge_key}", {}).items():
        config[group] |= options
