"""Calling Hydra and OmegaConf, and leaving their global state as it was found.

A user may call evalcore from inside a Hydra app of their own.
"""

import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from io import StringIO
from pathlib import Path
from typing import Any, cast

import hydra
import yaml
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.object_type import ObjectType
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.core.utils import JobRuntime
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigResult, ConfigSource
from hydra.version import VersionBase
from omegaconf import OmegaConf, StringNode
from omegaconf.errors import OmegaConfBaseException

from evalcore.config.habits import refusal_of_setting
from evalcore.contracts.nested import flatten, map_text
from evalcore.contracts.options import lookup
from evalcore.errors import Refusal

_NO_PRESETS = Path(__file__).absolute().parent  # Hydra wants a folder to start from
_ROOT = "evalcore-root"
_IS_OURS = re.compile(r"hydra\.(searchpath|overrides\.|job\.(config_name|override_dirname|config\..*_sep))")
_HYDRAS_RESOLVERS = ("now", "hydra", "python_version")
_READING_ERRORS = (
    HydraException,
    OmegaConfBaseException,
    yaml.YAMLError,
    TypeError,
    ValueError,
    OSError,
    RecursionError,
)
_lock = threading.RLock()


def compose_cell(folders: Sequence[Path], choices: Mapping[str, str], base: Sequence[Any]) -> dict[str, Any]:
    """What these choices make of `base`, which is a defaults list.

    Under `hydra` are the `choices` that were made in the end, the `settings` that the files turn on there,
    and what they have `listed` to sweep.
    """
    search_path = [f"{_Files.scheme()}://{folder}" for folder in folders]
    root = {"defaults": ["_self_", *base], "hydra": {"searchpath": search_path}}
    overrides = [f"{group}={quoted(name)}" for group, name in choices.items()]
    with _our_hydra(), _own_store() as store:
        store.store(_ROOT, literal(root))
        store.store("config", _least_hydra_node(), group="hydra")
        composed = hydra.compose(_ROOT, overrides, return_hydra_config=True)
    config = cast(dict[str, Any], OmegaConf.to_container(composed))
    node = config["hydra"]
    made = node.pop("runtime")["choices"]
    listed = flatten(lookup(node, "sweeper.params") or {})
    given = {name: value for name, value in flatten(node, "hydra.").items() if value}
    settings = {name: value for name, value in given.items() if not _IS_OURS.match(name)}
    return config | {"hydra": {"choices": made, "listed": listed, "settings": settings}}


def _least_hydra_node() -> dict[str, Any]:
    """Only what Hydra needs to compose. Its whole node would be half of the work, and is not used."""
    dirname = {"kv_sep": "=", "item_sep": ",", "exclude_keys": []}
    job = dict.fromkeys(["name", "config_name", "override_dirname"])
    runtime = dict.fromkeys(["version", "cwd", "config_sources"])
    return {
        "job": job | {"env_copy": [], "config": {"override_dirname": dirname}},
        "runtime": runtime | {"choices": {}, "version_base": StringNode()},
        "overrides": {"hydra": [], "task": []},
    }


class _Files(ConfigSource):
    """A folder of presets. Hydra's own source would parse each file again for every cell."""

    @staticmethod
    def scheme() -> str:
        return "evalcore"

    def load_config(self, config_path: str) -> ConfigResult:
        text = self._file(config_path).read_text(encoding="utf-8")
        config = OmegaConf.create(_parsed(text))
        return ConfigResult(self.provider, self.full_path(), config, self._get_header_dict(text))

    def is_config(self, config_path: str) -> bool:
        return self._file(config_path).is_file()

    def is_group(self, config_path: str) -> bool:
        return Path(self.path, config_path).is_dir()

    def available(self) -> bool:
        return self.is_group("")

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        return sorted(file.stem for file in Path(self.path, config_path).glob("*.yaml"))

    def _file(self, config_path: str) -> Path:
        return Path(self.path, f"{config_path.removesuffix('.yaml')}.yaml")


def read_yaml(file: Path) -> Any:
    """One file as plain data, with nothing composed or filled in. It is shared, so do not change it."""
    return _parsed(file.read_text(encoding="utf-8"))


@lru_cache(1024)
def _parsed(text: str) -> Any:
    return OmegaConf.to_container(OmegaConf.load(StringIO(text)))


def parse_override(text: str) -> Override:
    """Raises `HydraException` outside Hydra's grammar."""
    with _our_hydra():
        (override,) = OverridesParser.create().parse_overrides([text])
    return override


def put(config: dict[str, Any], option: str, value: Any) -> None:
    """Set a dotted option, and fill in no interpolation. A mapping is merged, but `{}` empties one."""
    group = option.partition(".")[0]
    with explained(option):
        node = OmegaConf.create({group: literal(config.get(group))})
        is_merged = bool(value) and isinstance(value, dict) and isinstance(lookup(config, option), dict)
        OmegaConf.update(node, option, literal(value), merge=is_merged)
        config.update(cast(dict[str, Any], OmegaConf.to_container(node, resolve=True)))


def resolve(config: dict[str, Any]) -> dict[str, Any]:
    """The config with its interpolations filled in."""
    return resolve_together([config])[0]


def resolve_together(configs: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """As `resolve`, with one `${now:...}` for them all."""
    resolved = []
    earlier = OmegaConf.create()
    for config in configs:
        if has_interpolation(config):
            with explained("the config (write \\${ for a literal ${)"), _our_hydra():
                node = OmegaConf.create(config)
                OmegaConf.copy_cache(earlier, node)
                config = cast(dict[str, Any], OmegaConf.to_container(node, resolve=True))
                earlier = node
        resolved.append(config)
    return resolved


def has_interpolation(value: object) -> bool:
    return "${" in repr(value)


def literal(value: Any) -> Any:
    """A copy of plain data whose text OmegaConf will not read as an interpolation."""
    return map_text(value, lambda text: re.sub(r"(\\*)\$\{", r"\1\1\\${", text))


def quoted(text: str) -> str:
    """Text as one value in Hydra's grammar."""
    return QuotedString(text, Quote.single).with_quotes()


@contextmanager
def explained(what: str) -> Iterator[None]:
    """Turn an error in reading config into a refusal that names what was being read."""
    try:
        yield
    except _READING_ERRORS as error:
        # Hydra wraps OmegaConf's errors in one that has no message.
        message = str(error) or str(error.__cause__)
        detail = message.partition("Config search path")[0].partition("    full_key")[0]
        if setting := re.search(r"(?<=')hydra/\w+|hydra\.searchpath", detail):
            detail = str(refusal_of_setting(setting[0]))
        raise Refusal(f"Cannot read {what}: {' '.join(detail.split())}") from error


@contextmanager
def _own_store() -> Iterator[ConfigStore]:
    """Hydra's store of configs, with nothing in it until the block ends."""
    Plugins.instance().register(_Files)
    store = ConfigStore.instance()
    theirs, store.repo = store.repo, {}
    try:
        yield store
    finally:
        store.repo = theirs


@contextmanager
def _our_hydra() -> Iterator[None]:
    """Hydra, initialised for evalcore until the block ends."""
    with _lock:
        global_hydra = GlobalHydra.instance()
        their_hydra = global_hydra.hydra
        their_version = VersionBase.instance().version_base
        their_job = JobRuntime().get("name")
        new_resolvers = [name for name in _HYDRAS_RESOLVERS if not OmegaConf.has_resolver(name)]
        global_hydra.clear()
        try:
            # Not as a context manager, which would put back a copy in place of the user's own instance.
            hydra.initialize_config_dir(str(_NO_PRESETS), job_name="evalcore", version_base="1.3")
            yield
        finally:
            global_hydra.clear()
            if their_hydra:
                global_hydra.initialize(their_hydra)
            VersionBase.instance().version_base = their_version
            JobRuntime().set("name", their_job)
            for name in new_resolvers:
                OmegaConf.clear_resolver(name)
