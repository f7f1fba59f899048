"""Judges that need no gold, since they only say which of two trials is the better."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from evalcore.contracts.judge import Ask, Judge
from evalcore.records import Hit, Record, Task


@dataclass(frozen=True)
class Side:
    """One trial of a pair. Nothing in it names its cell."""

    answer: str  # the output as JSON, if the solver gave nothing else
    output: dict[str, Any]
    hits: Sequence[Hit]  # all that was retrieved, in order, as the budget cut it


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
