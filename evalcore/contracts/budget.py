"""What one trial may use."""

from typing import NamedTuple

from pydantic import NonNegativeInt, PositiveInt

from evalcore.contracts.options import Options


class Budget(Options):
    name: str = ""
    turns: PositiveInt = 32  # with tools; one last turn without them follows
    searches: NonNegativeInt = 5
    fetches: NonNegativeInt = 0
    hits: PositiveInt = 8
    hit_chars: PositiveInt | None = 1200
    page_chars: PositiveInt | None = 16000
    show_dates: bool = False  # whether the model sees when each hit was published

    omitted_at_default = frozenset({"show_dates"})


class Effort(NamedTuple):
    """What a typical trial uses. The cost estimate starts from it when there is no pilot."""

    searches: float = 0
    fetches: float = 0
    answers: float = 0
    turns: float = 0
    prompt_tokens: float = 200  # besides the question and what was retrieved
    output_tokens: float = 50  # in each turn
    reads_hits: bool = True  # whether what was retrieved goes into the prompts
