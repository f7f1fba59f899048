"""From a name to a plugin's class, imported on first use."""

import ast
import importlib.util
import re
import sys
from collections.abc import Mapping
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from evalcore.contracts.backend import Backend
from evalcore.contracts.judge import Judge
from evalcore.contracts.loader import Loader
from evalcore.contracts.options import Plugin
from evalcore.contracts.options import validate as validate
from evalcore.contracts.solver import Solver
from evalcore.errors import Refusal, suggest
from evalcore.identity import digest, file_digest
from evalcore.secrets import own_file

P = TypeVar("P", bound=Plugin)

SELECTORS: dict[type[Plugin], str] = {Backend: "backend", Loader: "loader", Solver: "plugin", Judge: "plugin"}
"""The option that names the plugin."""

_PLAIN_NAME = re.compile(r"[^./\\:\0][^/\\:\0]{0,99}")
_source_digests: dict[str, str] = {}  # of the user's plugin files as they were imported, by module name


def folder_name(kind: type[Plugin]) -> str:
    """Such as `backends`: the end of a kind's entry-point group."""
    return f"{kind.__name__.lower()}s"


def names(kind: type[Plugin], *, built_in: bool = True) -> list[str]:
    """The installed plugins of a kind, and those in the user's `./plugins/`. None is imported."""
    installed = _installed(kind)
    found = {
        point.name for point in installed if built_in or not point.module.startswith("evalcore.plugins.")
    }
    for file in own_file("plugins").glob("*.py"):
        if file.stem not in installed.names and not file.stem.startswith("_") and _defines(file, kind):
            found.add(file.stem)
    return sorted(found)


def exists(kind: type[Plugin], name: str) -> bool:
    if not _PLAIN_NAME.fullmatch(name):
        return False
    return name in _installed(kind).names or _class_in(own_file("plugins") / f"{name}.py", kind) is not None


def find(kind: type[P], name: str) -> type[P]:
    """`./plugins/NAME.py` wins over an installed plugin."""
    noun = kind.__name__.lower()
    # A name may come from somebody else's sweep.json, and must not lead out of ./plugins/.
    if not _PLAIN_NAME.fullmatch(name):
        raise Refusal(f"'{name}' is not the name of a {noun}. Put its file in ./plugins/, and give its name.")
    found = _class_in(own_file("plugins") / f"{name}.py", kind) or _installed_class(kind, name)
    if found is None:
        missing = f"No {noun} named '{name}' is installed, or is in {Path('plugins').absolute()}."
        raise Refusal(f"{missing} {suggest(name, names(kind))}")
    return found


def build(kind: type[P], config: Mapping[str, Any], group: str) -> P:
    """The plugin that a config group's content describes."""
    selector = SELECTORS[kind]
    if not config.get(selector):
        raise Refusal(f"The {group} '{config.get('name')}' names no plugin. Add `{selector}: NAME` to it.")
    name = str(config[selector])
    try:
        return validate(find(kind, name), config, group)
    except SystemExit as error:
        raise Refusal(f"The plugin '{name}' failed to load: {error!r}.") from error


def source_digest(plugin: Plugin) -> str | None:
    """A digest of the file in `./plugins/` that a plugin came from, or None if it is an installed one."""
    return _source_digests.get(type(plugin).__module__)


def _installed(kind: type[Plugin]) -> EntryPoints:
    return _entry_points(tuple(sys.path)).select(group=f"evalcore.{folder_name(kind)}")


@cache
def _entry_points(search_path: tuple[str, ...]) -> EntryPoints:
    every = entry_points()
    groups = [group for group in every.groups if group.startswith("evalcore.")]
    return EntryPoints(point for group in groups for point in every.select(group=group))


def _installed_class(kind: type[P], name: str) -> type[P] | None:
    installed = _installed(kind)
    if name not in installed.names:
        return None
    try:
        loaded: type[P] = installed[name].load()
    except (Exception, SystemExit) as error:
        raise Refusal(f"The plugin '{name}' failed to load: {error!r}. Fix or reinstall it.") from error
    return loaded


def _defines(file: Path, kind: type[Plugin]) -> bool:
    """Whether a file has a class of a kind. It is parsed, since listing must not run an unrelated file."""
    try:
        source = file.read_bytes()
        nodes = list(ast.walk(ast.parse(source)))
    except OSError:
        return False
    except (SyntaxError, ValueError):  # a likely plugin is still listed, so that its error is shown
        return b"evalcore" in source and kind.__name__.encode() in source

    imported = _imported_names(nodes)
    if not any(origin.partition(".")[0] == "evalcore" for origin in imported.values()):
        return False
    bases = [ast.unparse(base) for node in nodes if isinstance(node, ast.ClassDef) for base in node.bases]
    origins = [imported.get(base, base) for base in bases]
    built_in_package = f"evalcore.plugins.{folder_name(kind)}."
    return any(origin.endswith(kind.__name__) or origin.startswith(built_in_package) for origin in origins)


def _imported_names(nodes: list[ast.AST]) -> dict[str, str]:
    """For each name that a module imports, the full name of what it stands for."""
    imported = {}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                imported[alias.asname or alias.name] = prefix + alias.name
    return imported


def _class_in(path: Path, kind: type[P]) -> type[P] | None:
    """The last class of a kind that a file defines, since the earlier ones may be its bases."""
    if not path.is_file():
        return None
    module = _import(path.absolute(), file_digest(path))
    for value in reversed(vars(module).values()):
        if isinstance(value, type) and issubclass(value, kind) and value.__module__ == module.__name__:
            return value
    return None


@cache
def _import(path: Path, content_digest: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"evalcore_plugin_{digest(path, content_digest)}", path)
    assert spec
    module = importlib.util.module_from_spec(spec)
    sys.modules[spec.name] = module
    _source_digests[spec.name] = content_digest
    try:
        # Not through the bytecode cache, which misses an edit of the same length within a second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise Refusal(f"The plugin {path} failed to load: {error!r}. Fix that file.") from error
    return module
