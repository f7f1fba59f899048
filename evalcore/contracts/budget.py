"""What one trial may use."""

from collections.abc import Collection
from typing import NamedTuple, Self

from pydantic import NonNegativeInt, PositiveInt, model_validator

from evalcore.contracts.options import Options

# For the user's own agent, where a limit is null. Several vendors refuse to give more hits than that.
_STOPS_FOR_A_RUNAWAY = {"turns": 200, "searches": 100, "fetches": 100, "hits": 20}


class Budget(Options):
    name: str = ""
    turns: PositiveInt = 32  # with tools; one last turn without them follows
    searches: NonNegativeInt = 5
    fetches: NonNegativeInt = 0
    hits: PositiveInt = 8
    hit_chars: PositiveInt | None = 1200
    page_chars: PositiveInt | None = 16000
    show_dates: bool = False  # whether the model sees when each hit was published
    as_asked: list[str] = []  # the limits that were null. They hold their defaults, for estimates

    omitted_at_default = frozenset({"show_dates", "as_asked"})

    @model_validator(mode="before")
    @classmethod
    def _note_nulls(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        nulls = [name for name in _STOPS_FOR_A_RUNAWAY if name in given and given[name] is None]
        limits = {name: limit for name, limit in given.items() if name not in nulls}
        return limits | {"as_asked": nulls} if nulls else limits

    @property
    def usual_hits(self) -> int:
        """For a search that names no count."""
        return min(self.hits, Budget().hits) if "hits" in self.as_asked else self.hits

    def for_own_agent(self, but: Collection[str] = ()) -> Self:
        """With each limit that was null, `but` for some, so high that it stops only a runaway."""
        lifted = set(self.as_asked).difference(but)
        return self.model_copy(
            update={name: most for name, most in _STOPS_FOR_A_RUNAWAY.items() if name in lifted}
        )


class Effort(NamedTuple):
    """What a typical trial uses. The cost estimate starts from it when there is no pilot."""

    searches: float = 0
    fetches: float = 0
    answers: float = 0
    turns: float = 0
    prompt_tokens: float = 200  # besides the question and what was retrieved
    output_tokens: float = 50  # in each turn
    reads_hits: bool = True  # whether what was retrieved goes into the prompts
