"""A model checks the answer against each of the user's own criteria. Needs no gold.

The criteria are in the file `judge.path`, or under `criteria:` in a preset of the user's own, such as
`conf/judge/mine.yaml` with `defaults: [rubric, _self_]`.
"""

from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidationError

from evalcore import Budget, Case, Effort, Grade, Options, Refusal, fill, read_data

from .shared.prompting import NoGoldJudge, quote, quote_hits, read_yes

_FORM = "Write a line for each, such as `cites: The answer names its source.`"


class Criterion(Options):
    text: str = Field(pattern=r"\S")
    weight: float = Field(1, gt=0, allow_inf_nan=False)


class Rubric(NoGoldJudge):
    path: Path | None = None  # a YAML file of criteria
    criteria: Any = None  # or the same, written in the preset
    show_hits: bool = True
    prompt: Path = Path(__file__).with_name("rubric.md")

    async def grade(self, case: Case) -> Grade:
        met = {name: await self._meets(criterion, case) for name, criterion in self._rubric.items()}
        weights = {name: criterion.weight for name, criterion in self._rubric.items()}
        unmet = ", ".join(name for name in met if not met[name])
        weight_met = sum(weights[name] for name in met if met[name])
        return Grade(
            score=weight_met / sum(weights.values()),
            reason=f"Criteria not met: {unmet}." if unmet else "Every criterion is met.",
            scores={f"meets_{name}": met[name] for name in met},
        )

    async def _meets(self, criterion: Criterion, case: Case) -> bool:
        if not case.answer.strip():  # or silence would meet every criterion that forbids something
            return False
        prompt = fill(
            self.prompt,
            criterion=criterion.text,
            documents=quote_hits(case.hits, with_dates=case.shows_dates) if self.show_hits else "",
            question=quote("question", case.task.question),
            gold="\n".join(quote("accepted", gold) for gold in case.task.gold),
            answer=quote("answer", case.answer),
        )
        return await case.ask(prompt, read_yes)

    def fingerprint(self) -> object:
        return {name: criterion.essentials() for name, criterion in self._rubric.items()}

    def effort(self, budget: Budget) -> Effort:
        return Effort(turns=len(self._rubric), prompt_tokens=250, output_tokens=2, reads_hits=self.show_hits)

    def for_planted_answers(self) -> Self:
        """A planted answer need not meet the user's own criteria."""
        criteria = {"right": "The answer agrees with an accepted answer."}
        return type(self)(name=self.name, model=self.model, prompt=self.prompt, criteria=criteria)

    @cached_property
    def _rubric(self) -> dict[str, Criterion]:
        # Read when a run is planned and not before, so that a report needs no criteria file.
        if self.path and self.criteria:
            raise Refusal("The rubric has both judge.path and judge.criteria. Keep one of them.")
        if self.path:
            return _criteria(_read(self.path), str(self.path))
        if not self.criteria:
            raise Refusal(f"The rubric has no criteria. Add judge.path=FILE.yaml to the command. {_FORM}")
        return _criteria(self.criteria, "judge.criteria")


def _read(path: Path) -> object:
    data = read_data(path)
    nested = isinstance(data, dict) and list(data) == ["criteria"] and not isinstance(data["criteria"], str)
    return data["criteria"] if nested else data


def _criteria(data: object, source: str) -> dict[str, Criterion]:
    """From a mapping by name, or from a list, whose criteria are named by number."""
    named = dict(enumerate(data, start=1)) if isinstance(data, list) else data
    if not named or not isinstance(named, dict):
        raise Refusal(f"{source} holds no criteria. {_FORM}")
    criteria = {}
    for name, value in named.items():
        fields = {"text": value} if isinstance(value, str) else value
        try:
            criteria[str(name)] = Criterion.model_validate(fields)
        except ValidationError:
            raise Refusal(
                f"Criterion '{name}' in {source} is not valid. Give a sentence (in quotation marks if it "
                "holds a colon), or `text` and a `weight` above 0."
            ) from None
    return criteria
