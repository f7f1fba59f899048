"""The presets of each config group: `--config-dir`, then the user's `./conf`, then the built-in ones."""

import os
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

from evalcore import registry
from evalcore.bundled import bundled
from evalcore.config.composition import compose_cell, explained, has_interpolation, read_yaml, resolve
from evalcore.config.habits import CONFIG_DIR_VARIABLE, FOLDER_SETTINGS, check_setting
from evalcore.contracts.backend import Backend
from evalcore.contracts.judge import Judge
from evalcore.contracts.loader import Loader
from evalcore.contracts.options import Plugin, expanded
from evalcore.contracts.price import SETTABLE
from evalcore.contracts.solver import Solver
from evalcore.errors import Refusal, suggest
from evalcore.secrets import own_file

KINDS: dict[str, type[Plugin]] = {"dataset": Loader, "vendor": Backend, "solver": Solver, "judge": Judge}
"""The groups that choose a plugin."""

_NAMED_GROUPS = (*KINDS, "model", "budget")
_WHOLE = ("evalcore",)
_GROUPS_ALONE = tuple({group: None} for group in _NAMED_GROUPS)

_composed_built_ins: dict[tuple[frozenset[tuple[str, str]], str], dict[str, Any]] = {}


class Presets:
    """The presets as they are when it is made."""

    def __init__(self) -> None:
        self._own_folders = _own_folders()
        self._folders = [*self._own_folders, bundled("conf")]
        # The user may edit their own between two commands of one process.
        self._composed = {} if self._own_folders else _composed_built_ins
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
        if merged := self.merged(group, name):
            return "+".join(self.canonical(group, each) for each in merged)
        with explained(f"{group}/{name}.yaml"):
            target = self._alias_target(group, name)
            if target is None or target == name or not self.file(group, target):
                return name
            return self.canonical(group, target)

    def merged(self, group: str, name: str) -> list[str]:
        """The vendors of `a+b`, or none for any other name."""
        return name.split("+") if group == "vendor" and "+" in name and not self.file(group, name) else []

    def preset(self, group: str, name: str) -> dict[str, Any]:
        """One preset's options, with interpolations filled in."""
        return dict(resolve(self.compose({group: name}))[group])

    def alone(self, group: str, name: str) -> dict[str, Any]:
        """As `preset`, for a listing: it is composed without the other groups' defaults."""
        options = self.compose({group: name}, _GROUPS_ALONE)[group]
        return dict(
            resolve(self.compose({}) | {group: options})[group] if has_interpolation(options) else options
        )

    def compose(self, choices: Mapping[str, str], base: Sequence[Any] = _WHOLE) -> dict[str, Any]:
        """The whole config for one preset of each chosen group, as plain data with interpolations left in.

        Under `hydra` is what its files list in `hydra.sweeper.params`.
        """
        if self.merged("vendor", choices.get("vendor", "")):
            return self._compose_merge(choices)
        with_file = {
            group: self.canonical(group, name) for group, name in choices.items() if self.file(group, name)
        }
        plugins = {group: name for group, name in choices.items() if group not in with_file}
        for group, name in plugins.items():
            if group not in KINDS or not registry.exists(KINDS[group], name):
                raise Refusal(f"There is no {group} '{name}'. {self._advice(group, name)}")

        combination = (frozenset(with_file.items()), repr(base))
        if combination not in self._composed:
            self._composed[combination] = self._compose_files(with_file, base)
        config = deepcopy(self._composed[combination])
        for group, name in plugins.items():
            config[group] = {"name": name, registry.SELECTORS[KINDS[group]]: name}
        if "vendor" in config:
            vendor = choices.get("vendor", config["vendor"].get("name"))
            for name in self._prices_set_by_user(vendor, choices.get("experiment")):
                mark_price(config["vendor"], name, is_own=True)
        return config

    def _compose_merge(self, choices: Mapping[str, str]) -> dict[str, Any]:
        configs = [self.compose({**choices, "vendor": name}) for name in choices["vendor"].split("+")]
        members = [config["vendor"] for config in configs]
        names = [str(member["name"]) for member in members]
        if len(set(names)) < len(names):
            raise Refusal(f"vendor={choices['vendor']} merges a vendor with itself. Name each one once.")
        return configs[0] | {"vendor": {"name": "+".join(names), "merge": members}}

    def _compose_files(self, choices: Mapping[str, str], base: Sequence[Any]) -> dict[str, Any]:
        described = " with ".join(f"{group}={name}" for group, name in choices.items())
        with explained(described or "the config"):
            config = compose_cell(self._folders, choices, base)
        node = config.pop("hydra")
        for option in node["settings"]:
            check_setting(option)
        for option in FOLDER_SETTINGS:
            if option in node["settings"] and not config.get("out"):
                config["out"] = node["settings"][option]
        config["hydra"] = node["listed"]
        for group, name in node["choices"].items():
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
        content = read_yaml(file)
        if not isinstance(content, dict) or list(content) != ["defaults"]:
            return None
        if not isinstance(content["defaults"], list):
            return None
        others = [default for default in content["defaults"] if default != "_self_"]
        if len(others) == 1 and isinstance(others[0], str):
            return others[0]
        return None

    def _prices_set_by_user(self, vendor: str | None, experiment: str | None) -> Iterator[str]:
        """A price in the user's presets is their own, unless it has a date, as a list price does."""
        prices = [preset.get("price") for preset in self._users_presets("vendor", vendor)]
        for preset in self._users_presets("experiment", experiment):
            if isinstance(preset.get("vendor"), dict):
                prices.append(preset["vendor"].get("price"))
        for price in prices:
            if isinstance(price, dict) and not price.get("as_of"):
                yield from (name for name in SETTABLE if price.get(name) is not None)

    def _users_presets(
        self, group: str, name: str | None, seen: tuple[str, ...] = ()
    ) -> Iterator[Mapping[str, Any]]:
        """A preset's file and those that it builds on, as far as they are the user's. Hydra has read them."""
        if name is None or name in seen:
            return
        file = self.file(group, name)
        if file is None or not any(file.is_relative_to(folder) for folder in self._own_folders):
            return
        content = read_yaml(file)
        if not isinstance(content, dict):
            return
        yield content
        for default in content.get("defaults") or ():
            if isinstance(default, str):
                yield from self._users_presets(group, default, (*seen, name))

    def _advice(self, group: str, name: str) -> str:
        for file in (folder / group / f"{name}.yml" for folder in self._own_folders):
            if file.is_file():
                return f"Rename {file.as_posix()} to end in .yaml."
        if group == "dataset" and Path(name).suffix:
            return f"For a file, write dataset=file dataset.path={name}."
        advice = suggest(name, self.options(group))
        if group == "model":
            advice += f" For any other litellm id, use model.name={name}."
        return advice


def mark_price(vendor: dict[str, Any], name: str, *, is_own: bool) -> None:
    """Note whether the user has set a price, since such a one wins over what the vendor reports."""
    if not isinstance(vendor.get("price"), dict):
        vendor["price"] = {}
    own = vendor["price"].get("own") or []
    if not isinstance(own, list):  # which validation refuses
        return
    others = [other for other in own if other != name]
    vendor["price"]["own"] = [*others, name] if is_own else others


def _own_folders() -> list[Path]:
    folders = [own_file("conf")] if own_file("conf").is_dir() else []
    if given := os.environ.get(CONFIG_DIR_VARIABLE):
        if not os.path.isdir(expanded(given)):  # noqa: PTH112 (pathlib's raises if it is too long)
            raise Refusal(f"There is no folder {given}. Check --config-dir, or {CONFIG_DIR_VARIABLE}.")
        folders.insert(0, expanded(given))
    return folders
