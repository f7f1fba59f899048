"""Judges turn a finished trial into scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self, TypeVar

from evalcore.contracts.budget import Budget, Effort
from evalcore.contracts.matching import contains_phrase
from evalcore.contracts.model import Model
from evalcore.contracts.options import RunPlugin
from evalcore.records import Call, Grade, Hit, Task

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


class Judge(RunPlugin):
    plugin: str = ""

    needs_gold: ClassVar[bool] = True  # false if its tables are of use even where it `applies` to no task
    needs_answer: ClassVar[bool] = True  # false for a judge of the hits alone

    async def grade(self, case: Case) -> Grade:
        raise NotImplementedError

    def applies(self, task: Task) -> bool:
        """Whether the task has the gold that this judge needs. If not, its score is empty."""
        return bool(task.gold)

    def evidence(self, task: Task, text: str) -> bool | None:
        """Whether retrieved text holds what the task needs, or None if the gold cannot tell."""
        findable = [gold for gold in task.gold if len(gold.split()) <= 8]  # a sentence is never found as is
        return any(contains_phrase(text, gold) for gold in findable) if findable else None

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
