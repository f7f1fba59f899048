"""Every preset and plugin that a command could name. One that is broken is an entry, not an error."""

import itertools
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from evalcore import registry
from evalcore.bundled import bundled
from evalcore.config.presets import KINDS, Presets, resolve
from evalcore.contracts.backend import Backend
from evalcore.contracts.budget import Budget
from evalcore.contracts.model import Model
from evalcore.contracts.options import Options, Plugin
from evalcore.errors import Refusal, describe
from evalcore.secrets import read_api_key

_PLAIN: dict[str, type[Options]] = {"model": Model, "budget": Budget}


@dataclass(frozen=True)
class Entry:
    name: str
    alias_of: str = ""
    about: str = ""
    problem: str = ""
    backend: Backend | None = None  # of a vendor


def entries(presets: Presets, group: str) -> list[Entry]:
    """A group's presets, each composed as a run would compose it."""
    return [_guarded(partial(_read, presets, group), name) for name in presets.options(group)]


def _read(presets: Presets, group: str, name: str) -> Entry:
    if (other := presets.canonical(group, name)) != name:
        return Entry(name, alias_of=other)
    if group == "vendor":
        return Entry(name, backend=registry.build(Backend, presets.preset(group, name), group))
    options, about = presets.compose({group: name}).get(group, {}), _opening_comment(group, name)
    if group in ("solver", "judge"):  # not a dataset, which may leave its path to the command line
        plugin = registry.build(KINDS[group], resolve(options), group)
        about = about or (sys.modules[type(plugin).__module__].__doc__ or "").partition("\n")[0]
    elif group in _PLAIN:
        registry.validate(_PLAIN[group], resolve(options), group)
    brief = [f"{key}={value}" for key, value in options.items() if _is_brief(group, key, value)]
    return Entry(name, about=" ".join([about, *brief]).strip())


def plugins(kind: type[Plugin]) -> list[Entry]:
    """The plugins of a kind. Only the user's own are imported, to see whether they load."""

    def load(name: str) -> Entry:
        registry.find(kind, name)
        return Entry(name)

    outside = registry.names(kind, built_in=False)
    return [_guarded(load, name) if name in outside else Entry(name) for name in registry.names(kind)]


def unset_keys(plugin: Plugin) -> list[str]:
    """The usual variable of each key that is needed and not set."""
    return [variables[0] for variables in plugin.keys() if not read_api_key(variables)]  # noqa: SIM118


def _guarded(read: Callable[[str], Entry], name: str) -> Entry:
    try:
        return read(name)
    except Refusal as refusal:
        return Entry(name, problem=" ".join(str(refusal).split()))
    except Exception as error:  # a plugin's own validator may raise anything
        return Entry(name, problem=describe(error))


def _is_brief(group: str, key: str, value: object) -> bool:
    telling = key not in ("name", "plugin", "loader") or group == "model"
    return telling and isinstance(value, str | int | float) and len(str(value)) <= 24


def _opening_comment(group: str, name: str) -> str:
    files = (folder / group / f"{name}.yaml" for folder in (Path("conf"), bundled("conf")))
    file = next(filter(Path.is_file, files), None)
    lines = file.read_text(encoding="utf-8-sig").splitlines() if file else []
    comments = itertools.takewhile(lambda line: line.startswith("#"), lines)
    return " ".join(line.lstrip("# ") for line in comments if "@package" not in line)
