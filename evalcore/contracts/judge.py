"""Judges grade a trial by itself, or prefer one of two."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Protocol, Self, TypeVar

from evalcore.contracts.budget import Budget, Effort
from evalcore.contracts.matching import holds_gold
from evalcore.contracts.model import Model
from evalcore.contracts.options import RunPlugin
from evalcore.records import Call, Grade, Hit, Record, Task

if TYPE_CHECKING:
    from pandas import DataFrame

T = TypeVar("T")


class Ask(Protocol):
    async def __call__(self, prompt: str, parse: Callable[[str], T]) -> T:
        """Ask a `ModelJudge`'s model. If `parse` keeps raising `ValueError`, the trial is unscored."""


@dataclass(frozen=True)
class Case:
    """What a judge is shown. A trial that the vendor failed is a miss, and reaches no judge."""

    task: Task
    answer: str
    output: dict[str, Any]
    calls: Sequence[Call]
    ask: Ask

    @property
    def hits(self) -> list[Hit]:
        """All that was retrieved, in order, as the budget cut it."""
        return [hit for call in self.calls for hit in call.seen]

    @property
    def shows_dates(self) -> bool:
        return shows_dates(self.calls)


def shows_dates(calls: Sequence[Call]) -> bool:
    """Whether the model was shown when its hits were published. A judge then sees that too."""
    return any(
        hit.published and f"URL: {hit.url}\nPublished: {hit.published}\n" in call.shown
        for call in calls
        for hit in call.hits
    )


class Judge(RunPlugin):
    plugin: str = ""

    needs_gold: ClassVar[bool] = True  # false if its tables are of use even where it `applies` to no task
    needs_answer: ClassVar[bool] = True  # false for a judge of the hits alone
    ranks_budgets_apart: ClassVar[bool] = False  # true where each budget preset is a board of its own

    async def grade(self, case: Case) -> Grade:
        raise NotImplementedError

    def applies(self, task: Task) -> bool:
        """Whether the task has the gold that this judge needs. If not, its score is empty."""
        return bool(task.gold)

    def evidence(self, task: Task, text: str) -> bool | None:
        """Whether retrieved text holds what the task needs, or None if the gold cannot tell."""
        return holds_gold(text, task.gold)

    def check(self, task: Task) -> list[str] | None:
        """For `evalcore selftest`: what is wrong with a task's own data, or None if nothing is checked."""
        return None

    def columns(self, trials: "DataFrame") -> dict[str, float | None]:
        """Further summary columns, from one cell's scored trials."""
        return {}

    def tables(self, trials: "DataFrame") -> "dict[str, DataFrame]":
        """Further tables by title, from the scored trials of the cells that share a dataset."""
        return {}


class ModelJudge(Judge):
    """A judge that may call `case.ask`."""

    model: Model = Model(name="gpt-6-luna")

    def keys(self) -> list[tuple[str, ...]]:
        return self.model.keys()

    def effort(self, budget: Budget) -> Effort:
        return Effort(turns=1, prompt_tokens=500, reads_hits=False)

    def for_planted_answers(self) -> Self:
        """For `evalcore selftest --live`: this judge, set up to pass a right answer and fail a wrong one."""
        return self


@dataclass(frozen=True)
class Side:
    """One trial of a pair. Nothing in it names its cell."""

    answer: str  # the output as JSON, if the solver gave nothing else
    output: dict[str, Any]
    hits: Sequence[Hit]  # all that was retrieved, in order, as the budget cut it
    shows_dates: bool = False  # whether the model was shown when they were published


@dataclass(frozen=True)
class Pair:
    """Two trials of one task. If they are identical, or either is empty or failed, they reach no judge."""

    task: Task
    first: Side
    second: Side
    of_hits: bool  # true where the solver gives no answer, so that the hits are to be compared
    ask: Ask


class Preference(Record):
    """What a `PairJudge` returns."""

    winner: Literal["first", "second", "tie"]
    reason: str = ""


class PairJudge(Judge):
    """It is shown each pair in both orders, and a trial's score is its win rate.

    One that calls `pair.ask` is a `ModelJudge` too, whose `effort` is that of one order without its sides.
    """

    needs_answer: ClassVar[bool] = False

    async def prefer(self, pair: Pair) -> Preference:
        raise NotImplementedError

    def applies(self, task: Task) -> bool:
        return True

    def evidence(self, task: Task, text: str) -> bool | None:
        return None
