"""Hydra's config groups: the user's `./conf` in front of ours.

Hydra works out each cell's defaults list. Its own `hydra` node, which is nine tenths of the cost of
composing a cell and which we do not use, is left out.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any, cast

import yaml
from hydra import version
from hydra._internal.config_repository import CachingConfigRepository, ConfigRepository
from hydra._internal.config_search_path_impl import ConfigSearchPathImpl
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.core_plugins.structured_config_source import StructuredConfigSource
from hydra._internal.defaults_list import DefaultsList, create_defaults_list
from hydra._internal.sources_registry import SourcesRegistry
from hydra.core.override_parser.types import Override, OverrideType, ValueType
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from evalcore import registry
from evalcore.bundled import bundled
from evalcore.contracts.backend import Backend
from evalcore.contracts.judge import Judge
from evalcore.contracts.loader import Loader
from evalcore.contracts.options import Plugin
from evalcore.contracts.solver import Solver
from evalcore.errors import Refusal, suggest

KINDS: dict[str, type[Plugin]] = {"dataset": Loader, "vendor": Backend, "solver": Solver, "judge": Judge}


class Presets:
    def __init__(self) -> None:
        version.setbase("1.3")
        setup_globals()
        for source in (FileConfigSource, StructuredConfigSource):
            SourcesRegistry.instance().register(source)
        search_path = ConfigSearchPathImpl()
        search_path.append("user", f"file://{Path('conf').absolute()}")
        search_path.append("evalcore", f"file://{bundled('conf')}")
        search_path.append("schema", "structured://")
        self._repo = CachingConfigRepository(ConfigRepository(search_path))
        self._options: dict[str, list[str]] = {}
        self._files: dict[str, dict[str, Any]] = {}

    def options(self, group: str) -> list[str]:
        """A group's presets, and the user's plugins that have none."""
        if group not in self._options:
            files = self._repo.get_group_options(group)
            plugins = registry.names(KINDS[group], built_in=False) if group in KINDS else []
            self._options[group] = sorted({*files, *plugins})
        return self._options[group]

    def canonical(self, group: str, name: str) -> str:
        """The preset that an alias stands for. An alias is a file that holds only `defaults: [other]`."""
        with _explained(f"{group}/{name}.yaml"):
            file = self._repo.load_config(f"{group}/{name}")
        others = [d for d in (file and file.defaults_list) or [] if not d.is_self()]
        if (
            file
            and not file.config
            and len(others) == 1
            and (other := getattr(others[0], "path", name)) != name
        ):
            return self.canonical(group, other)
        return name

    def preset(self, group: str, name: str) -> dict[str, Any]:
        """One preset's own options."""
        with _explained(f"{group}={name}"):
            file = self._repo.load_config(path := f"{group}/{name}")
            if file and not file.header.get("package"):  # a tenth of the work, where it is enough
                alone = self._merged(create_defaults_list(self._repo, path, [], False, skip_missing=False))
                if "${" not in repr(alone):
                    return {"name": self.canonical(group, name), **alone[group]}
        return dict(resolve(self.compose({group: name}))[group])

    def compose(self, choices: Mapping[str, str]) -> dict[str, Any]:
        """The whole config for one preset of each chosen group, as plain data with interpolations left in."""
        self._check(choices)
        bare = {g: name for g, name in choices.items() if not self._repo.config_exists(f"{g}/{name}")}
        overrides = [
            Override(OverrideType.CHANGE, group, ValueType.ELEMENT, name)
            for group, name in choices.items()
            if group not in bare
        ]
        with _explained(" with ".join(f"{group}={name}" for group, name in choices.items()) or "the config"):
            defaults = create_defaults_list(self._repo, "evalcore", overrides, False, skip_missing=False)
            config = self._merged(defaults)
        for group, name in defaults.overrides.known_choices.items():
            if name and group in (*KINDS, "model", "budget"):
                config.setdefault(group, {}).setdefault("name", self.canonical(group, name))
        for group, name in bare.items():
            config[group] = {"name": name, registry.SELECTORS[KINDS[group]]: name}
        return config

    def _merged(self, defaults: DefaultsList) -> dict[str, Any]:
        config: dict[str, Any] = {}
        for default in defaults.defaults:
            node = self._file(str(default.config_path))
            for part in reversed(default.package.split(".") if default.package else []):
                node = {part: node}
            _merge(config, node)
        return config

    def _check(self, choices: Mapping[str, str]) -> None:
        for group, name in choices.items():
            if name in self.options(group) or self._repo.config_exists(f"{group}/{name}"):
                continue
            if group in KINDS and registry.exists(KINDS[group], name):
                continue
            raise Refusal(f"There is no {group} '{name}'. {self._advice(group, name)}")

    def _advice(self, group: str, name: str) -> str:
        if Path("conf", group, f"{name}.yml").is_file():
            return f"Rename conf/{group}/{name}.yml to end in .yaml."
        if group == "dataset" and Path(name).suffix:
            return f"For a file, write dataset=file dataset.path={name}."
        other = f" For any other litellm id, use model.name={name}." if group == "model" else ""
        return suggest(name, self.options(group)) + other

    def _file(self, path: str) -> dict[str, Any]:
        if path not in self._files:
            file = self._repo.load_config(path)
            content = OmegaConf.to_container(file.config) if file else None
            if not isinstance(content, dict):
                raise Refusal(f"conf/{path}.yaml must hold keys and values. Fix that file.")
            self._files[path] = cast(dict[str, Any], content)
        return deepcopy(self._files[path])


def resolve(config: dict[str, Any]) -> dict[str, Any]:
    """The config with its interpolations filled in."""
    if "${" not in repr(config):
        return config
    with _explained("the config (write \\${ for a literal ${)"):
        return cast(dict[str, Any], OmegaConf.to_container(OmegaConf.create(config), resolve=True))


def _merge(config: dict[str, Any], changes: dict[str, Any]) -> None:
    for name, value in changes.items():
        if isinstance(value, dict) and isinstance(config.get(name), dict):
            _merge(config[name], value)
        else:
            config[name] = value


@contextmanager
def _explained(what: str) -> Iterator[None]:
    try:
        yield
    except (
        HydraException,
        OmegaConfBaseException,
        yaml.YAMLError,
        ValueError,
        OSError,
        RecursionError,
    ) as error:
        detail = str(error).partition("Config search path")[0].partition("    full_key")[0]
        raise Refusal(f"Cannot read {what}: {' '.join(detail.split())}") from error
