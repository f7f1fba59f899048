"""Solvers attempt a task through an episode, which never shows them the gold."""

from collections.abc import Awaitable, Callable, Sequence
from datetime import date
from typing import Any, ClassVar, Protocol

from pydantic import PositiveFloat

from evalcore.contracts.budget import Budget, Effort
from evalcore.contracts.filters import Filters
from evalcore.contracts.model import TokenPrice
from evalcore.contracts.options import Options, RunPlugin
from evalcore.records import Call, Message, Solution

OTHER_OPTIONS = "the agent asked its own vendor for other options"
"""How the one warning of the gateway begins that stands beside the decision."""

AGENT_FAILED = "the agent gave no answer"
"""In the error of a trial whose agent crashed or hung, so that a report can count those."""


class Episode(Protocol):
    """One trial's access to the world. It enforces the budget and records every call.

    A call past the budget raises `BudgetSpent`. A failed search, fetch or answer is returned, with `fault`
    set and a `shown` that tells the model so. Failures on our side raise, and end the trial unscored.
    """

    question: str
    inputs: dict[str, Any]
    today: date  # the day on which the sweep began, so the same for all of its trials
    budget: Budget
    abilities: frozenset[str]  # of the vendor: search, fetch, answer
    filters: Filters  # the cell's and the task's, which hold for every call

    def left(self, kind: str) -> int:
        """How many more calls of `search`, `fetch` or `chat` the budget allows, a last turn aside."""

    async def search(self, query: str, *, filters: Filters | None = None, count: int | None = None) -> Call:
        """`filters` narrow the episode's own, and `count` is held to the budget.

        A filter that the vendor cannot take is left out, and named in the call's `unsent_filters`.
        """

    async def fetch(self, url: str, objective: str = "") -> Call:
        """A page in an excluded domain is not asked for. The call then has a `fault`, and no hits."""

    async def answer(self, question: str) -> Call: ...

    async def chat(self, messages: Sequence[Message], tools: Sequence[dict[str, Any]] = ()) -> Message:
        """The model's next message. Append it to the history as it is: it carries the reasoning."""

    async def tool(self, name: str, run: Callable[..., Awaitable[str]], **arguments: Any) -> Call:
        """Run one of the solver's own tools. What it returns is the call's `shown`."""

    def ran_out(self) -> None:
        """Note that the model had to answer because its budget was spent."""


class Solver(RunPlugin):
    plugin: str = ""

    uses_model: ClassVar[bool] = True
    uses_tools: ClassVar[bool] = False  # true if its model chooses the calls, and so can rephrase a query
    gives_answer: ClassVar[bool] = True  # false if only its hits can be judged
    has_own_model: ClassVar[bool] = False  # true if it calls a model that `model` does not choose

    async def solve(self, episode: Episode) -> str | Solution:
        raise NotImplementedError

    def needs(self, abilities: frozenset[str], budget: Budget) -> set[str]:
        """What it would ask of a vendor with these abilities. Any that is lacking refuses the sweep."""
        return {"search"}

    def effort(self, abilities: frozenset[str], budget: Budget) -> Effort:
        """What a typical trial uses, for the cost estimate."""
        searches = 1 if "search" in abilities else 0
        turns = 1 if self.uses_model else 0
        return Effort(searches=searches, turns=turns)


class OwnModel(Options):
    """How the agent's model calls are passed on. Each request names its model."""

    rps: PositiveFloat | None = None
    timeout_s: PositiveFloat = 600
    price: TokenPrice | None = None  # for a model that has no list price
