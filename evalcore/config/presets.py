"""The presets of each config group: `--config-dir`, then the user's `./conf`, then the built-in ones."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any, TypeAlias

from evalcore import registry
from evalcore.bundled import bundled
from evalcore.config.composition import compose_cell, explained, read_yaml, resolve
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

_Config: TypeAlias = dict[str, Any]
_Outline: TypeAlias = frozenset[tuple[str, str | None]]
"""A cell's choices, without the names of the presets that keep to their own groups."""

_composed_built_ins: dict[_Outline, dict[tuple[str, str] | None, _Config]] = {}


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

    def vendors(self) -> dict[str, _Config]:
        """For a listing: all of the vendors' presets that need no other config, composed in one go."""
        names = [name for name in self.options("vendor") if self._keeps_to_its_group("vendor", name)]
        names = [name for name in names if self.canonical("vendor", name) == name]
        with explained("the vendors"):
            placed = [f"vendor/{name}@vendor{number}" for number, name in enumerate(names)]
            config = compose_cell(self._folders, {}, placed)
        vendors = {}
        for number, name in enumerate(names):
            options = {"name": name} | config[f"vendor{number}"]
            self._mark_own_prices(options, name, None)
            with suppress(Refusal):  # it refers to another group
                vendors[name] = resolve({"vendor": options})["vendor"]
        return vendors

    def compose(self, choices: Mapping[str, str]) -> _Config:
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

        config = self._assembled(with_file)
        for group, name in plugins.items():
            config[group] = {"name": name, registry.SELECTORS[KINDS[group]]: name}
        if "vendor" in config:
            vendor = choices.get("vendor", config["vendor"].get("name"))
            self._mark_own_prices(config["vendor"], vendor, choices.get("experiment"))
        return config

    def _compose_merge(self, choices: Mapping[str, str]) -> _Config:
        configs = [self.compose({**choices, "vendor": name}) for name in choices["vendor"].split("+")]
        members = [config["vendor"] for config in configs]
        names = [str(member["name"]) for member in members]
        if len(set(names)) < len(names):
            raise Refusal(f"vendor={choices['vendor']} merges a vendor with itself. Name each one once.")
        return configs[0] | {"vendor": {"name": "+".join(names), "merge": members}}

    def _assembled(self, choices: Mapping[str, str]) -> _Config:
        """Presets that keep to their groups cannot change each other, so a grid composes each just once."""
        apart = [choice for choice in choices.items() if self._keeps_to_its_group(*choice)]
        outline = frozenset({**choices, **{group: None for group, _ in apart}}.items())
        seen = self._composed.setdefault(outline, {})  # a whole config with each preset, and any under None
        if any(choice not in seen for choice in [None, *apart]):
            seen |= dict.fromkeys([None, *apart], self._compose_files(choices))
        return deepcopy(seen[None] | {group: seen[group, name][group] for group, name in apart})

    def _keeps_to_its_group(self, group: str, name: str, above: tuple[str, ...] = ()) -> bool:
        """It names no package, and builds only on others of the kind. Hydra explains one that is broken."""
        file = self.file(group, name)
        if file is None or name in above or "/" in name:
            return False
        try:
            with explained(name):
                content = read_yaml(file)
        except Refusal:
            return False
        if not isinstance(content, dict) or b"@package" in file.read_bytes():
            return False
        bases = content.get("defaults", [])
        return isinstance(bases, list) and all(
            base == "_self_" or self._keeps_to_its_group(group, str(base), (*above, name)) for base in bases
        )

    def _compose_files(self, choices: Mapping[str, str]) -> _Config:
        described = " with ".join(f"{group}={name}" for group, name in choices.items())
        with explained(described or "the config"):
            config = compose_cell(self._folders, choices, ["evalcore"])
        made = config["hydra"]["choices"]
        budget = self._budget_of("solver", made.get("solver"))
        is_named = "budget" in choices or self._budget_of("experiment", made.get("experiment"))
        if budget and budget != made.get("budget") and not is_named:  # a dataset's is for its own solver
            return self._compose_files({**choices, "budget": budget})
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

    def _budget_of(self, group: str, name: str | None) -> str | None:
        """The one that a preset chooses, or else a preset that it builds on. Hydra has read them."""
        file = self.file(group, name) if name else None
        defaults = read_yaml(file).get("defaults") if file else None
        for default in reversed(defaults or ()):
            is_base = isinstance(default, str)
            if budget := self._budget_of(group, default) if is_base else default.get("override /budget"):
                return str(budget)
        return None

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

    def _mark_own_prices(self, options: _Config, vendor: str | None, experiment: str | None) -> None:
        """A price in the user's presets is their own, unless it has a date, as a list price does."""
        prices = [preset.get("price") for preset in self._users_presets("vendor", vendor)]
        for preset in self._users_presets("experiment", experiment):
            if isinstance(preset.get("vendor"), dict):
                prices.append(preset["vendor"].get("price"))
        for price in prices:
            if isinstance(price, dict) and not price.get("as_of"):
                for name in SETTABLE:
                    if price.get(name) is not None:
                        mark_price(options, name, is_own=True)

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
