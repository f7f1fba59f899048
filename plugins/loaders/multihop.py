"""Questions whose answer is a set of companies, in the form of OpenBenchmarks' multi-hop board.

`constraints` is kept as metadata, and is not shown to the model. Unlike the board, we set no limit on the
searches within one turn.
"""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from evalcore import Loader, Refusal, Task, read_data

# In the question and not in a solver's prompt, so that a vendor's own answer takes this form too.
_FORM = "List every company that fits, one on each line, as: Name (domain)"


class Lenient(BaseModel):
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True, defer_build=True)


class Entity(Lenient):
    name: str = Field(min_length=1)
    domain: Annotated[str, BeforeValidator(lambda domain: domain or "")] = ""
    aliases: Annotated[list[str], BeforeValidator(lambda aliases: aliases or [])] = []


class Question(Lenient):
    case_key: str = Field(min_length=1)
    question: str = Field(min_length=1)
    constraints: list[Any] = []
    gold: list[Entity]


class MultiHop(Loader):
    path: Path | None = None

    def load(self) -> list[Task]:
        if not self.path:
            raise Refusal("Name your file of multi-hop cases with dataset.path=FILE.")
        data = read_data(self.path)
        cases = data.get("cases") if isinstance(data, dict) else data
        if not isinstance(cases, list):
            raise Refusal(f"{self.path} has no list of `cases`. Each needs case_key, question and gold.")
        return [_task(case, f"{self.path}, case {number}") for number, case in enumerate(cases, start=1)]


def _task(data: object, where: str) -> Task:
    try:
        case = Question.model_validate(data)
    except ValidationError as error:
        location = error.errors()[0]["loc"]
        field = ".".join(map(str, location)) or "case_key"
        form = "A case has case_key, question and gold, a list of companies with name, domain and aliases."
        raise Refusal(f"{where} has no valid `{field}`. {form}") from None
    entities = [entity.model_dump(include={"name", "domain", "aliases"}) for entity in case.gold]
    return Task(
        id=case.case_key,
        question=f"{case.question.strip()}\n\n{_FORM}",
        gold=("; ".join(entity.name for entity in case.gold),) if case.gold else (),
        expected={"entities": entities},
        metadata={"constraints": case.constraints, **(case.model_extra or {})},
    )
