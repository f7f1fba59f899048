"""From a name to a plugin's class, imported on first use."""

import importlib.util
import sys
from collections.abc import Mapping
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from evalcore.contracts.backend import Backend
from evalcore.contracts.judge import Judge
from evalcore.contracts.loader import Loader
from evalcore.contracts.options import Options, Plugin
from evalcore.contracts.solver import Solver
from evalcore.errors import Refusal, suggest
from evalcore.identity import digest, file_digest

P = TypeVar("P", bound=Plugin)
T = TypeVar("T", bound=Options)

SELECTORS: dict[type[Plugin], str] = {Backend: "backend", Loader: "loader", Solver: "plugin", Judge: "plugin"}
"""The config key that names the plugin."""


def folder_name(kind: type[Plugin]) -> str:
    """Such as `backends`: a kind's folder under `./plugins/`, and the end of its entry-point group."""
    return f"{kind.__name__.lower()}s"


def names(kind: type[Plugin], *, built_in: bool = True) -> list[str]:
    """The installed plugins of a kind, and those in the user's `./plugins/`."""
    files = [*Path("plugins").glob("*.py"), *Path("plugins", folder_name(kind)).glob("*.py")]
    installed = _installed(kind).names
    own = {file.stem for file in files if file.stem not in installed and _may_define(file, kind)}
    ours = {point.name for point in _installed(kind) if point.module.startswith("evalcore.plugins.")}
    return sorted((installed if built_in else installed - ours) | own)


def exists(kind: type[Plugin], name: str) -> bool:
    files = (Path("plugins", f"{name}.py"), Path("plugins", folder_name(kind), f"{name}.py"))
    return name in _installed(kind).names or any(_in_file(file, kind) for file in files)


def find(kind: type[P], name: str) -> type[P]:
    """`./plugins/NAME.py` wins over an installed plugin, which wins over `./plugins/KINDS/NAME.py`."""
    if found := _in_file(Path("plugins", f"{name}.py"), kind):
        return found
    if name in (installed := _installed(kind)).names:
        try:
            loaded: type[P] = installed[name].load()
        except Exception as error:
            raise Refusal(f"The plugin '{name}' failed to load: {error!r}. Fix or reinstall it.") from error
        return loaded
    if found := _in_file(Path("plugins", folder_name(kind), f"{name}.py"), kind):
        return found
    missing = (
        f"No {kind.__name__.lower()} named '{name}' is installed, or is in {Path('plugins').absolute()}."
    )
    raise Refusal(f"{missing} {suggest(name, names(kind))}")


def build(kind: type[P], config: Mapping[str, Any], group: str) -> P:
    """The plugin that a config group's content describes."""
    selector = SELECTORS[kind]
    if not config.get(selector):
        raise Refusal(f"The {group} '{config.get('name')}' names no plugin. Add `{selector}: NAME` to it.")
    return validate(find(kind, str(config[selector])), config, group)


def validate(cls: type[T], config: Mapping[str, Any], group: str = "") -> T:
    """Typed options, or a refusal that names every wrong key as the user would type it."""
    try:
        return cls.model_validate(config)
    except ValidationError as error:
        problems: dict[str, list[str]] = {}
        for problem in error.errors():
            path, known = _config_path(cls, problem["loc"])
            key = ".".join(filter(None, [group, *path]))
            problems.setdefault(key, []).append(_explain(problem, key, known))
        raise Refusal("\n".join(messages[0] for messages in problems.values())) from None


def _config_path(cls: type[BaseModel], location: tuple[int | str, ...]) -> tuple[list[str], list[str]]:
    """An error's location without pydantic's union labels, and the keys that belong at its last step."""
    path: list[str] = []
    known: list[str] = []
    options: type[BaseModel] | None = cls
    for part in map(str, location):
        if options is None:
            break
        if part == options.__name__ or "[" in part or "-" in part:
            continue
        path.append(part)
        known = list(options.model_fields)
        annotation = getattr(options.model_fields.get(part), "annotation", None)
        choices = [annotation, *getattr(annotation, "__args__", ())]
        options = next((c for c in choices if isinstance(c, type) and issubclass(c, BaseModel)), None)
    return path or list(map(str, location)), known


def _explain(problem: Any, key: str, known: list[str]) -> str:
    if problem["type"] == "extra_forbidden":
        return f"There is no option '{key}'. {suggest(str(problem['loc'][-1]), known)}"
    if problem["type"] == "missing":
        return f"'{key}' is needed. Add {key}=... to the command."
    if problem["type"] == "value_error":
        return f"{key}: {problem['ctx']['error']}"
    return f"{key}={problem['input']!r} is not allowed. {problem['msg']}."


def _installed(kind: type[Plugin]) -> EntryPoints:
    return _entry_points(tuple(sys.path)).select(group=f"evalcore.{folder_name(kind)}")


@cache
def _entry_points(search_path: tuple[str, ...]) -> EntryPoints:
    every = entry_points()
    groups = [group for group in every.groups if group.startswith("evalcore.")]
    return EntryPoints(point for group in groups for point in every.select(group=group))


def _may_define(file: Path, kind: type[Plugin]) -> bool:
    # By its text, because listing plugins must not run whatever else a folder of that name holds.
    text = file.read_text(encoding="utf-8", errors="replace")
    return not file.stem.startswith("_") and "evalcore" in text and f"{kind.__name__}):" in text


def _in_file(path: Path, kind: type[P]) -> type[P] | None:
    if not path.is_file():
        return None
    module = _import(path.absolute(), file_digest(path))
    own = [value for value in vars(module).values() if getattr(value, "__module__", "") == module.__name__]
    classes = [value for value in own if isinstance(value, type) and issubclass(value, kind)]
    return classes[-1] if classes else None


@cache
def _import(path: Path, content: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"evalcore_plugin_{digest(path, content)}", path)
    assert spec
    assert spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise Refusal(f"The plugin {path} failed to load: {error!r}. Fix that file.") from error
    return module
