"""The options that identify a plugin or a model, and the keys that are made from them."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from evalcore.bundled import bundled
from evalcore.contracts.backend import Backend
from evalcore.contracts.budget import Budget
from evalcore.contracts.model import Model
from evalcore.contracts.nested import flatten
from evalcore.contracts.options import Options, Plugin, omitted_defaults
from evalcore.contracts.solver import Solver
from evalcore.errors import Refusal
from evalcore.identity import digest, file_digest
from evalcore.store.manifest import CellEntry


def flat_options(options: Options | None) -> dict[str, Any]:
    """The options that can change a result, by dotted name, as they are shown and stored."""
    return {name: _portable(value) for name, value in _essentials(options).items()}


def flat_defaults(options: Options | None) -> dict[str, Any]:
    """What the options that `flat_options` may omit are when it does, so that a label can show it."""
    return flatten(_portable(omitted_defaults(options))) if options else {}


def budget_limits(budget: Budget) -> dict[str, Any]:
    """A budget as a trial's key holds it."""
    return {name: limit for name, limit in budget.essentials().items() if name != "name"}


class KeyMaker:
    """Makes keys from content. Makers that share `file_digests` read each file once.

    `hide` takes secrets out of a plugin's options first, so that a new password repeats no call.
    """

    def __init__(
        self,
        hide: Callable[[Any], Any] = lambda options: options,
        file_digests: dict[Path, str] | None = None,
    ) -> None:
        self._hide = hide
        self._file_digests = {} if file_digests is None else file_digests

    def setup(self, backend: Backend, model: Model | None, solver: Solver) -> str:
        return digest(self.of_plugin(backend), backend.name, self.of_model(model), self.of_plugin(solver))

    def of_model(self, model: Model | None) -> str:
        return digest(self._hide(_essentials(model)))

    def of_plugin(self, plugin: Plugin, version: int | None = None) -> str:
        """With `version`, the key that it had at an earlier one."""
        files = {}
        options = {}
        for name, value in _essentials(plugin).items():
            if isinstance(value, Path):
                files[name] = self._file_digest(value, f"the `{name}` of {plugin.name}")
            elif name != "name":
                options[name] = _portable(value)
        return digest(self._hide(options) | files, version or plugin.version, plugin.fingerprint())

    def _file_digest(self, path: Path, role: str) -> str:
        if path not in self._file_digests:
            try:
                self._file_digests[path] = file_digest(path)
            except OSError as error:
                problem = f"Cannot read {error.filename}, {role}: {error.strerror}."
                raise Refusal(f"{problem} Check the path.") from error
        return self._file_digests[path]


def as_stored(stored: Mapping[str, Any]) -> KeyMaker:
    """Makes a key from options as a folder spells them, with whichever secrets it holds."""
    return KeyMaker(lambda options: {name: stored.get(name, value) for name, value in options.items()})


def setup_as_stored(stored: CellEntry, backend: Backend, model: Model | None, solver: Solver) -> str:
    return digest(
        as_stored(stored.options["vendor"]).of_plugin(backend),
        backend.name,
        as_stored(stored.options["model"]).of_model(model),
        as_stored(stored.options["solver"]).of_plugin(solver),
    )


def _essentials(options: Options | None) -> dict[str, Any]:
    """Nulls and empty options are left out, so that adding an option with such a default changes no key."""
    if options is None:
        return {}
    present = {name: value for name, value in options.essentials().items() if value != {}}
    return {name: value for name, value in flatten(present).items() if value is not None}


def _portable(value: Any) -> Any:
    """A value as plain data that is the same on every machine."""
    if isinstance(value, tuple | list):
        return [_portable(item) for item in value]
    if isinstance(value, Mapping):
        return {str(name): _portable(item) for name, item in value.items()}
    if isinstance(value, Options):
        return flat_options(value)
    if not isinstance(value, Path):
        return value
    for folder in (bundled("datasets"), bundled("plugins")):
        if value.is_relative_to(folder):
            return f"bundled:{value.relative_to(folder).as_posix()}"
    return str(value)
