"""Finding the plugin that a folder names, without running any code that came with a folder."""

import os
from importlib.metadata import entry_points
from pathlib import Path
from typing import TypeVar

from evalcore import registry
from evalcore.contracts.options import Plugin
from evalcore.errors import Refusal
from evalcore.store.manifest import MANIFEST

P = TypeVar("P", bound=Plugin)


def find_trusted(kind: type[P], name: str) -> type[P]:
    """As `registry.find`, which takes only a plain name, but it refuses code in any sweep's folder."""
    if _is_in_a_sweep(Path.cwd()) and name in _installed_in_working_folder(kind):
        raise _in_a_sweep_refusal(name)
    for file in (Path("plugins", f"{name}.py"), Path("plugins", registry.folder_name(kind), f"{name}.py")):
        if is_file(file) and (_is_in_a_sweep(file.absolute()) or _is_in_a_sweep(file.resolve())):
            raise _in_a_sweep_refusal(name)
    return registry.find(kind, name)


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


def is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (pathlib's raises if the name is too long)
