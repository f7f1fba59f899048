"""A cell that is ready to run: its typed parts, its tasks, and the entry that its folder stores."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Any, TypeVar, cast

from evalcore.config.setups import members
from evalcore.contracts.backend import Backend
from evalcore.contracts.budget import Budget
from evalcore.contracts.filters import NO_FILTERS, Filters
from evalcore.contracts.judge import Judge, ModelJudge
from evalcore.contracts.loader import Loader
from evalcore.contracts.model import Model
from evalcore.contracts.nested import flatten
from evalcore.contracts.options import Options
from evalcore.contracts.solver import Solver
from evalcore.inputs.leaks import Questions
from evalcore.store.cells import PlannedCell
from evalcore.store.manifest import Conditions, JudgeEntry

T = TypeVar("T", bound=Options)


@dataclass(eq=False)
class Cell(PlannedCell):
    """Its tasks are loaded last, since that may take a download."""

    loader: Loader
    backend: Backend
    model: Model | None  # None under a solver that uses none
    budget: Budget
    solver: Solver
    judges_by_key: dict[str, Judge]  # the active ones
    started_on: date  # its sweep
    filters: Filters = NO_FILTERS
    conditions: dict[str, Conditions] = field(default_factory=dict)  # those that its entry names, by id
    # By the name of each member, a key that is equal wherever it is sent the same request for the same query.
    vendor_keys: dict[str, str] = field(default_factory=dict)

    @cached_property
    def vendors(self) -> list[Backend]:
        """Those that make its calls."""
        return members(self.backend)

    @property
    def judges(self) -> tuple[Judge, ...]:
        return tuple(judge for _, judge in self.judging())

    @cached_property
    def questions(self) -> Questions:
        return Questions(self.tasks)

    def judging(self) -> Iterator[tuple[JudgeEntry, Judge]]:
        """The active judges with their entries. The first gives `score`."""
        for entry in self.entry.judges:
            if entry.active:
                yield entry, self.judges_by_key[entry.key]

    def with_entry(self, **changes: Any) -> "Cell":
        """A copy with some fields of its entry changed."""
        return replace(self, entry=self.entry.model_copy(update=changes))


class Instances:
    """One instance for each distinct config, so that a plugin that several cells use is opened once."""

    def __init__(self, cells: Iterable[Cell] = ()) -> None:
        self._by_config: dict[Hashable, Options] = {}
        for cell in cells:
            for options in (*cell.vendors, cell.model, cell.solver, *cell.judges):
                if options is not None:
                    self._by_config.setdefault(_whole_config(options), options)

    def shared(self, options: T) -> T:
        """The first instance that had this config."""
        config = _whole_config(options)
        if config not in self._by_config:
            if isinstance(options, ModelJudge):
                options = options.model_copy(update={"model": self.shared(options.model)})
            self._by_config[config] = options
        return cast(T, self._by_config[config])


def _whole_config(options: Options) -> Hashable:
    values = flatten(options.model_dump(warnings=False))
    return type(options), repr(sorted(values.items()))
