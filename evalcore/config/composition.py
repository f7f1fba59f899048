"""Calling Hydra and OmegaConf, and leaving their global state as it was found.

A user may call evalcore from inside a Hydra app of their own.
"""

import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import hydra
import yaml
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.core.utils import JobRuntime
from hydra.errors import HydraException
from hydra.version import VersionBase
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from evalcore.contracts.nested import map_text
from evalcore.contracts.options import lookup
from evalcore.errors import Refusal

_ROOTS = Path(__file__).absolute().with_name("roots")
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


def compose_cell(folders: Sequence[Path], choices: Mapping[str, str]) -> dict[str, Any]:
    """The whole config for one preset of each chosen group, with Hydra's own node under `hydra`."""
    search_path = ",".join(quoted(f"file://{folder}") for folder in folders)
    overrides = [f"{group}={quoted(name)}" for group, name in choices.items()]
    with _our_hydra():
        config = hydra.compose(
            "cell", [f"hydra.searchpath=[{search_path}]", *overrides], return_hydra_config=True
        )
    return cast(dict[str, Any], OmegaConf.to_container(config))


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
    if not has_interpolation(config):
        return config
    with explained("the config (write \\${ for a literal ${)"), _our_hydra():
        return cast(dict[str, Any], OmegaConf.to_container(OmegaConf.create(config), resolve=True))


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
        raise Refusal(f"Cannot read {what}: {' '.join(detail.split())}") from error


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
            hydra.initialize_config_dir(str(_ROOTS), job_name="evalcore", version_base="1.3")
            yield
        finally:
            global_hydra.clear()
            if their_hydra:
                global_hydra.initialize(their_hydra)
            VersionBase.instance().version_base = their_version
            JobRuntime().set("name", their_job)
            for name in new_resolvers:
                OmegaConf.clear_resolver(name)
