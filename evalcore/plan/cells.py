"""Cells: typed, frozen objects made from drafts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalcore import registry
from evalcore.bundled import bundled
from evalcore.contracts.backend import Backend
from evalcore.contracts.budget import Budget
from evalcore.contracts.judge import Judge
from evalcore.contracts.loader import Loader
from evalcore.contracts.model import Model
from evalcore.contracts.options import Options, Plugin
from evalcore.contracts.solver import Solver
from evalcore.errors import Refusal
from evalcore.identity import digest, file_digest
from evalcore.records import Task
from evalcore.store.manifest import AXES, Axis, CellEntry, JudgeEntry


@dataclass(frozen=True)
class Parts:
    """What a cell is made of. It has no model under a solver that uses none."""

    loader: Loader
    backend: Backend
    model: Model | None
    budget: Budget
    solver: Solver

    def by_axis(self) -> dict[Axis, Loader | Backend | Model | Budget | Solver | None]:
        return dict(zip(AXES, (self.loader, self.backend, self.model, self.budget, self.solver), strict=True))


@dataclass(frozen=True)
class Cell(Parts):
    entry: CellEntry
    tasks: list[Task]
    judges: tuple[Judge, ...]  # those of `entry.judges` that are active

    def judging(self) -> Iterator[tuple[JudgeEntry, Judge]]:
        return zip(self.entry.judges, self.judges, strict=False)


def build_parts(config: Mapping[Any, Any]) -> Parts:
    if not config.get("vendor"):
        example = "such as `vendor=exa,tavily` (`evalcore list` shows them)"
        raise Refusal(
            f"Choose the vendors to compare, {example}, or try `experiment=demo`, which needs no key."
        )
    solver = registry.build(Solver, config["solver"], "solver")
    model = registry.validate(Model, config["model"], "model")
    return Parts(
        loader=registry.build(Loader, config["dataset"], "dataset"),
        backend=registry.build(Backend, config["vendor"], "vendor"),
        model=model if solver.uses_model else None,
        budget=registry.validate(Budget, config["budget"], "budget"),
        solver=solver,
    )


def budget_limits(budget: Budget) -> dict[str, Any]:
    """A budget as a trial's key holds it."""
    return {name: limit for name, limit in budget.essentials().items() if name != "name"}


def flat_options(options: Options | None) -> dict[str, Any]:
    """The options that can change a result, by dotted key, as they are shown and stored."""
    return {key: _portable(value) for key, value in _flat(options.essentials() if options else {})}


def _flat(options: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in options.items():
        if isinstance(value, Mapping) and (value or not prefix):
            yield from _flat(value, f"{prefix}{name}.")
        elif value is not None:  # so a later release can add an option without orphaning results
            yield f"{prefix}{name}", value


def _portable(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return [_portable(item) for item in value]
    if isinstance(value, Mapping):
        return {str(name): _portable(item) for name, item in value.items()}
    if isinstance(value, Options):
        return flat_options(value)
    if not isinstance(value, Path):
        return value
    homes = [home for home in map(bundled, ("datasets", "plugins")) if value.is_relative_to(home)]
    return f"bundled:{value.relative_to(homes[0]).as_posix()}" if homes else str(value)


def anchored(config: Mapping[str, Any], options: Options | None) -> dict[str, Any]:
    """A group's config with its paths made absolute, so that a resume works from any folder."""
    given = {name: getattr(options, name, None) for name in config}
    paths = {n: str(v) for n, v in given.items() if isinstance(v, Path) and "bundled:" not in str(config[n])}
    return {**config, **paths}


class Keys:
    """Content keys of plugins and models. A file is read once, however many cells use it."""

    def __init__(self) -> None:
        self._files: dict[Path, str] = {}

    def setup(self, parts: Parts) -> str:
        return digest(self.of(parts.backend), parts.backend.name, self.of(parts.model), self.of(parts.solver))

    def of(self, options: Options | None) -> str:
        essentials = options.essentials() if options else {}
        if not isinstance(options, Plugin):
            return digest(dict(_flat(essentials)))
        del essentials["name"]
        content = {key: self._content(options, key, value) for key, value in _flat(essentials)}
        return digest(content, options.version, options.fingerprint())

    def _content(self, plugin: Plugin, key: str, value: object) -> object:
        if not isinstance(value, Path):
            return _portable(value)
        if value not in self._files:
            try:
                self._files[value] = file_digest(value)
            except OSError as error:
                problem = f"Cannot read {error.filename}, the `{key}` of {plugin.name}: {error.strerror}."
                raise Refusal(f"{problem} Check the path.") from error
        return self._files[value]
