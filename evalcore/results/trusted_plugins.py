"""The plugins that reading a sweep may use. A folder may be someone else's, and is only data.

So a name in it can choose only an installed plugin or one in the user's own `./plugins/`, and options in it
cannot make that plugin read a file.
"""

import os
from collections.abc import Mapping
from importlib.metadata import entry_points
from pathlib import Path, PurePath
from typing import Any, TypeVar, get_args

from pydantic import BaseModel

from evalcore import registry
from evalcore.contracts.nested import map_text
from evalcore.contracts.options import Plugin, expanded
from evalcore.errors import Refusal
from evalcore.store.manifest import MANIFEST

P = TypeVar("P", bound=Plugin)

_NO_FILE = f"{os.devnull}/reports read no file that a sweep's folder names"
"""It cannot exist. A plugin that needs the file then fails and says why, where a default would mislead."""


def find_trusted(kind: type[P], name: str) -> type[P]:
    """As `registry.find`, which takes only a plain name, but it refuses code in any sweep's folder."""
    if _is_in_a_sweep(Path.cwd()) and name in _installed_in_working_folder(kind):
        raise _in_a_sweep_refusal(name)
    for file in (Path("plugins", f"{name}.py"), Path("plugins", registry.folder_name(kind), f"{name}.py")):
        if _is_file(file) and (_is_in_a_sweep(file.absolute()) or _is_in_a_sweep(file.resolve())):
            raise _in_a_sweep_refusal(name)
    return registry.find(kind, name)


def without_files(options: type[BaseModel], config: Mapping[str, Any]) -> dict[str, Any]:
    """Stored options with `_NO_FILE` for each that is typed as a path, or that is the name of a file."""
    safe = {}
    for name, value in config.items():
        field = options.model_fields.get(name)
        annotation = field.annotation if field else None
        if _may_hold_a_path(annotation):
            safe[name] = map_text(value, lambda text: _NO_FILE)
        else:
            safe[name] = map_text(value, _unless_a_file)
    return safe


def _is_in_a_sweep(path: Path) -> bool:
    return any((folder / MANIFEST).is_file() for folder in (path, *path.parents))


def _installed_in_working_folder(kind: type[Plugin]) -> set[str]:
    """`python -m` and notebooks look for installed packages there too."""
    names = set()
    for point in entry_points(group=f"evalcore.{registry.folder_name(kind)}"):
        if point.dist and Path(str(point.dist.locate_file(""))).resolve() == Path.cwd():
            names.add(point.name)
    return names


def _in_a_sweep_refusal(name: str) -> Refusal:
    return Refusal(
        f"The plugin '{name}' lies in a sweep's folder, and no code is run from one. "
        "Run evalcore from outside that folder."
    )


def _may_hold_a_path(annotation: object, within: tuple[type, ...] = ()) -> bool:
    """`within` has the classes being looked into, since one may hold options of its own class."""
    if not isinstance(annotation, type):
        return any(_may_hold_a_path(argument, within) for argument in get_args(annotation))
    if issubclass(annotation, BaseModel) and annotation not in within:
        fields = annotation.model_fields.values()
        return any(_may_hold_a_path(field.annotation, (*within, annotation)) for field in fields)
    return issubclass(annotation, PurePath)


def _unless_a_file(text: str) -> str:
    return _NO_FILE if _is_file(expanded(text)) else text


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (pathlib's raises if the name is too long)
