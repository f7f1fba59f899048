"""A model says which of two answers, or of two lists of hits, is the better. Needs no gold."""

from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from evalcore import (
    Budget,
    Effort,
    ModelJudge,
    Pair,
    PairJudge,
    Preference,
    Refusal,
    Side,
    fill,
    final_answer,
    read_text,
)

from .shared.prompting import quote, quote_hits, read_verdict

_WINNERS: dict[str, Literal["first", "second", "tie"]] = {"FIRST": "first", "SECOND": "second", "TIE": "tie"}
_LONGEST_REASON = 600


class PreferenceJudge(PairJudge, ModelJudge):
    criteria: Path = Path(__file__).with_name("preference_criteria.md")  # what makes one the better
    prompt: Path = Path(__file__).with_name("preference.md")

    async def prefer(self, pair: Pair) -> Preference:
        prompt = fill(
            self.prompt,
            kind="lists of search results" if pair.of_hits else "answers",
            criteria=self._criteria,
            question=quote("question", pair.task.question),
            first=_quoted("first", pair.first, of_hits=pair.of_hits),
            second=_quoted("second", pair.second, of_hits=pair.of_hits),
        )
        return await pair.ask(prompt, read_preference)

    def fingerprint(self) -> object:
        """It is asked for when a run is planned, so a prompt that hides a side is refused in time."""
        template = read_text(self.prompt)
        for name in ("question", "first", "second"):
            if f"${name}" not in template and f"${{{name}}}" not in template:
                raise Refusal(
                    f"{self.prompt} lacks ${name}, so the judge would not see it. Add it, or give "
                    "your criteria alone as judge.criteria=FILE."
                )
        return self._criteria

    def effort(self, budget: Budget) -> Effort:
        return Effort(turns=1, prompt_tokens=600, output_tokens=60, reads_hits=False)

    def for_planted_answers(self) -> Self:
        """A planted answer need not meet the user's own criteria."""
        return type(self)(name=self.name, model=self.model, prompt=self.prompt)

    @cached_property
    def _criteria(self) -> str:
        criteria = read_text(self.criteria).strip()
        if not criteria:
            raise Refusal(f"{self.criteria} is empty. Write in it what makes one answer better than another.")
        return criteria


def read_preference(reply: str) -> Preference:
    """The verdict stands alone on the first or last line, and the rest is the reason."""
    verdict = read_verdict(reply, {name: name for name in _WINNERS})
    lines = [line for line in final_answer(reply).splitlines() if not _is_verdict(line)]
    reason = " ".join(" ".join(lines).split())
    return Preference(winner=_WINNERS[verdict], reason=reason[:_LONGEST_REASON])


def _is_verdict(line: str) -> bool:
    try:
        read_verdict(line, {name: name for name in _WINNERS})
    except ValueError:
        return False
    return True


def _quoted(tag: str, side: Side, *, of_hits: bool) -> str:
    if of_hits:
        return f"<{tag}>\n{quote_hits(side.hits, with_dates=side.shows_dates)}\n</{tag}>"
    return quote(tag, side.answer)
