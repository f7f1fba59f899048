"""The presets of each config group: the user's `./conf` in front of the built-in ones."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias

import yaml

from evalcore import registry
from evalcore.bundled import bundled
from evalcore.config.composition import compose_cell, compose_presets, explained, has_interpolation, resolve
from evalcore.config.own_prices import note_presets
from evalcore.contracts.backend import Backend
from evalcore.contracts.judge import Judge
from evalcore.contracts.loader import Loader
from evalcore.contracts.options import Plugin
from evalcore.contracts.solver import Solver
from evalcore.errors import Refusal, suggest

KINDS: dict[str, type[Plugin]] = {"dataset": Loader, "vendor": Backend, "solver": Solver, "judge": Judge}
"""The groups that choose a plugin."""

_NAMED_GROUPS = (*KINDS, "model", "budget")

_Composed: TypeAlias = dict[frozenset[tuple[str, str]], dict[str, Any]]


class Presets:
    """The presets as they are when it is made."""

    def __init__(self) -> None:
        self._folders = [bundled("conf")]
        if Path("conf").is_dir():
            self._folders.insert(0, Path("conf"))
        self._users_files = _read_users_conf()
        self._composed = _composed_under(frozenset(self._users_files.items()))
        if any(b"defaults" in text and b"oc.env" in text for text in self._users_files.values()):
            self._composed = {}  # a variable may choose a preset, and may change
        self._options: dict[str, list[str]] = {}

    def options(self, group: str) -> list[str]:
        """A group's presets, and the user's plugins that have none."""
        if group not in self._options:
            names = {file.stem for folder in self._folders for file in (folder / group).glob("*.yaml")}
            if group in KINDS:
                names.update(registry.names(KINDS[group], built_in=False))
            self._options[group] = sorted(names)
        return self._options[group]

    def file(self, group: str, name: str) -> Path | None:
        for folder in self._folders:
            path = folder / group / f"{name.removesuffix('.yaml')}.yaml"
            with explained(f"{group}={name}"):
                if path.is_file():
                    return path
        return None

    def canonical(self, group: str, name: str) -> str:
        """The preset that an alias stands for. An alias is a file that holds only `defaults: [other]`."""
        with explained(f"{group}/{name}.yaml"):
            target = self._alias_target(group, name)
            if target is None or target == name:
                return name
            return self.canonical(group, target)

    def preset(self, group: str, name: str) -> dict[str, Any]:
        """One preset's options, with interpolations filled in."""
        return dict(resolve(self.compose({group: name}))[group])

    def plain_presets(self, group: str, names: Iterable[str] | None = None) -> dict[str, dict[str, Any]]:
        """Those of a group's presets that stand on their own, by name. It is empty if any is broken."""
        try:
            wanted = self.options(group) if names is None else names
            plain = sorted(name for name in wanted if self._is_plain(group, name))
            with explained(group):
                composed = compose_presets(self._folders, group, plain)
        except Refusal:
            return {}
        return {
            name: options | {"name": options.get("name", name)}
            for name, options in composed.items()
            if not has_interpolation(options)
        }

    def compose_all(self, combinations: Sequence[Mapping[str, str]]) -> list[dict[str, Any]]:
        """As `compose` gives them, but a sweep of many vendors takes far fewer calls to Hydra.

        Where a vendor's preset and the other groups do not touch each other, each is composed only once.
        """
        new = [choices for choices in combinations if frozenset(choices.items()) not in self._composed]
        vendors = {choices["vendor"] for choices in new if "vendor" in choices}
        if len(vendors) > 1 and not self._chooses_by_vendor():
            canonical = {name: self.canonical("vendor", name) for name in vendors}
            plain = self.plain_presets("vendor", set(canonical.values()))
            for choices in new:
                vendor = plain.get(canonical.get(choices.get("vendor", ""), ""))
                if vendor:
                    self._add_with_vendor(choices, vendor)
        return [self.compose(choices) for choices in combinations]

    def compose(self, choices: Mapping[str, str]) -> dict[str, Any]:
        """The whole config for one preset of each chosen group, as plain data with interpolations left in."""
        with_file = {group: name for group, name in choices.items() if self.file(group, name)}
        plugins = {group: name for group, name in choices.items() if group not in with_file}
        for group, name in plugins.items():
            if group not in KINDS or not registry.exists(KINDS[group], name):
                raise Refusal(f"There is no {group} '{name}'. {self._advice(group, name)}")

        combination = frozenset(with_file.items())
        if combination not in self._composed:
            self._composed[combination] = self._compose_files(with_file)
        config = deepcopy(self._composed[combination])
        for group, name in plugins.items():
            config[group] = {"name": name, registry.SELECTORS[KINDS[group]]: name}
        if self._users_files and "vendor" in config:
            note_presets(
                config, choices.get("vendor", config["vendor"].get("name")), choices.get("experiment")
            )
        return config

    def _add_with_vendor(self, choices: Mapping[str, str], vendor: dict[str, Any]) -> None:
        others = {group: name for group, name in choices.items() if group != "vendor"}
        if not all(self.file(group, name) for group, name in others.items()):
            return
        config = self.compose(others)
        if "vendor" not in config:  # as it would be if an experiment set some of the vendor's options
            settings = {name: value for name, value in config.items() if name not in _NAMED_GROUPS}
            self._composed[frozenset(choices.items())] = settings | {"vendor": vendor} | config

    def _chooses_by_vendor(self) -> bool:
        """Whether a defaults list of the user's may pick another preset by the vendor's name."""
        return any(b"${vendor}" in text for text in self._users_files.values())

    def _compose_files(self, choices: Mapping[str, str]) -> dict[str, Any]:
        described = " with ".join(f"{group}={name}" for group, name in choices.items())
        with explained(described or "the config"):
            config = compose_cell(self._folders, choices)
        hydra_node = config.pop("hydra")
        config["hydra"] = {"sweeper": hydra_node.get("sweeper")}  # where an experiment lists its vendors
        for group, name in hydra_node["runtime"]["choices"].items():
            if not name or group not in _NAMED_GROUPS:
                continue
            options = config.setdefault(group, {})
            if not isinstance(options, dict):
                raise Refusal(f"conf/{group}/{name}.yaml must hold options and their values. Fix that file.")
            options.setdefault("name", self.canonical(group, name))
        return config

    def _alias_target(self, group: str, name: str) -> str | None:
        file = self.file(group, name)
        if file is None:
            return None
        text = file.read_bytes()
        if b"defaults" not in text:  # most files, which then need no parsing
            return None
        content = yaml.safe_load(text)
        if not isinstance(content, dict) or list(content) != ["defaults"]:
            return None
        if not isinstance(content["defaults"], list):
            return None
        others = [default for default in content["defaults"] if default != "_self_"]
        if len(others) == 1 and isinstance(others[0], str):
            return others[0]
        return None

    def _is_plain(self, group: str, name: str) -> bool:
        """Whether a preset is neither an alias nor one that may set other groups' options."""
        file = self.file(group, name)
        if file is None or self.canonical(group, name) != name:
            return False
        return b"@package" not in file.read_bytes()

    def _advice(self, group: str, name: str) -> str:
        if Path("conf", group, f"{name}.yml").is_file():
            return f"Rename conf/{group}/{name}.yml to end in .yaml."
        if group == "dataset" and Path(name).suffix:
            return f"For a file, write dataset=file dataset.path={name}."
        advice = suggest(name, self.options(group))
        if group == "model":
            advice += f" For any other litellm id, use model.name={name}."
        return advice


def _read_users_conf() -> dict[Path, bytes]:
    files = {}
    for folder, _, names in os.walk("conf", followlinks=True):
        for path in (Path(folder, name) for name in names if name.endswith(".yaml")):
            with suppress(OSError):  # it is refused by name if a command needs it
                files[path] = path.read_bytes()
    return files


@lru_cache(maxsize=32)
def _composed_under(users_files: frozenset[tuple[Path, bytes]]) -> _Composed:
    """What this process has composed while `./conf` held just these files. The caller adds to it."""
    return {}
