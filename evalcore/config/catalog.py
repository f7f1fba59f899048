"""Every preset and plugin that a command could name. One that is broken is an entry, not an error."""

import itertools
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from evalcore import registry
from evalcore.config.composition import resolve
from evalcore.config.expand import plugin_of
from evalcore.config.presets import KINDS, Presets
from evalcore.config.setups import build_vendor
from evalcore.config.vendors import spell_out
from evalcore.contracts.backend import Backend
from evalcore.contracts.budget import Budget
from evalcore.contracts.model import Model
from evalcore.contracts.options import Options, Plugin
from evalcore.errors import Refusal, describe
from evalcore.secrets import read_api_key

_GROUPS_WITHOUT_PLUGINS: dict[str, type[Options]] = {"model": Model, "budget": Budget}
_LONGEST_VALUE_SHOWN = 24


@dataclass(frozen=True)
class CatalogEntry:
    name: str
    alias_of: str = ""
    about: str = ""
    problem: str = ""
    backend: Backend | None = None  # of a vendor


def entries(presets: Presets, group: str) -> list[CatalogEntry]:
    """A group's presets, each composed as a run would compose it."""
    vendors = {}
    with suppress(Refusal):  # the one that is to blame is named below
        vendors = presets.vendors() if group == "vendor" else {}

    def read(name: str) -> CatalogEntry:
        canonical = presets.canonical(group, name)
        if canonical != name:
            return CatalogEntry(name, alias_of=canonical)
        if group == "vendor":
            options = vendors.get(name) or presets.preset(group, name)
            spell_out(options, partial(presets.preset, group))
            return CatalogEntry(
                name, backend=build_vendor(options, partial(registry.build, Backend, group=group))
            )
        options = presets.compose({group: name}).get(group, {})
        return CatalogEntry(name, about=_description(group, options, presets.file(group, name)))

    return [_guarded(read, name) for name in presets.options(group)]


def plugins(kind: type[Plugin]) -> list[CatalogEntry]:
    """The plugins of a kind. Only the user's own are imported, to see whether they load."""
    users_own = registry.names(kind, built_in=False)
    load = partial(_load_plugin, kind)
    return [
        _guarded(load, name) if name in users_own else CatalogEntry(name) for name in registry.names(kind)
    ]


def unset_keys(plugin: Plugin) -> list[str]:
    """The usual variable of each API key that is needed and not set."""
    return [variables[0] for variables in plugin.keys() if not read_api_key(variables)]  # noqa: SIM118


def _load_plugin(kind: type[Plugin], name: str) -> CatalogEntry:
    registry.find(kind, name)
    return CatalogEntry(name)


def _guarded(read: Callable[[str], CatalogEntry], name: str) -> CatalogEntry:
    try:
        return read(name)
    except Refusal as refusal:
        return CatalogEntry(name, problem=" ".join(str(refusal).split()))
    except Exception as error:  # a plugin's own validator may raise anything
        return CatalogEntry(name, problem=describe(error))


def _description(group: str, options: dict[str, Any], file: Path | None) -> str:
    """A preset in one line. It is validated too, unless the command may have to complete it.

    That is so of a dataset, which may need a path, and of a plugin with an option that is left null.
    """
    about = _opening_comment(file) if file else ""
    if group in ("solver", "judge"):
        if None not in options.values():
            registry.build(KINDS[group], resolve(options), group)
        plugin = plugin_of({group: options}, group)
        docstring = sys.modules[plugin.__module__].__doc__ or ""
        about = about or docstring.partition("\n")[0]
    elif group in _GROUPS_WITHOUT_PLUGINS:
        registry.validate(_GROUPS_WITHOUT_PLUGINS[group], resolve(options), group)
    shown = [f"{option}={value}" for option, value in options.items() if _is_shown(group, option, value)]
    return " ".join([about, *shown]).strip()


def _is_shown(group: str, option: str, value: object) -> bool:
    if option in ("name", "plugin", "loader") and group != "model":
        return False
    return isinstance(value, str | int | float) and len(str(value)) <= _LONGEST_VALUE_SHOWN


def _opening_comment(file: Path) -> str:
    lines = file.read_text(encoding="utf-8-sig").splitlines()
    comments = itertools.takewhile(lambda line: line.startswith("#"), lines)
    return " ".join(line.lstrip("# ") for line in comments if "@package" not in line)
