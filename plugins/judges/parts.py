"""A model marks each part of the gold as found or not, and lists the answer's extra items.

A task with several accepted answers has them as its parts. The model itself splits one that is a list in
prose. With f parts found of p, and e extra items, `precision` is f / (f + e), `recall` is f / p, and the
score is their F1, 2f / (f + e + p). `fully_correct` needs every part and no extra item.
"""

from functools import partial
from pathlib import Path

from pydantic import BaseModel, Field, StrictBool

from evalcore import Budget, Case, Effort, Grade, ModelJudge, Task, fill, final_answer

from .shared.lists import list_grade
from .shared.prompting import quote


class Part(BaseModel):
    part: str
    found: StrictBool


class Marks(BaseModel):
    """The model's reply."""

    parts: list[Part] = Field(min_length=1)
    extra: list[str]


class Parts(ModelJudge):
    prompt: Path = Path(__file__).with_name("parts.md")

    async def grade(self, case: Case) -> Grade:
        if not case.answer.strip():
            scores = dict.fromkeys(("precision", "recall", "fully_correct"), 0.0)
            return Grade(score=0, reason="The answer is empty.", scores=scores)
        gold = case.task.gold
        tag = "part" if len(gold) > 1 else "expected"
        prompt = fill(
            self.prompt,
            question=quote("question", case.task.question),
            gold="\n".join(quote(tag, text) for text in gold),
            answer=quote("answer", case.answer),
        )
        return _grade(await case.ask(prompt, partial(_read_marks, golds=len(gold))))

    def evidence(self, task: Task, text: str) -> None:
        return None  # a list is pieced together from many pages

    def effort(self, budget: Budget) -> Effort:
        return Effort(turns=1, prompt_tokens=550, output_tokens=150, reads_hits=False)


def _read_marks(reply: str, golds: int) -> Marks:
    """The reply's one JSON object, which may stand in a code fence, or a `ValueError`."""
    text = final_answer(reply)
    marks = Marks.model_validate_json(text[text.index("{") : text.rindex("}") + 1])
    if golds > 1 and len(marks.parts) != golds:
        raise ValueError(f"expected {golds} parts")
    return marks


def _grade(marks: Marks) -> Grade:
    missed = [part.part for part in marks.parts if not part.found]
    extra = list(dict.fromkeys(item for item in marks.extra if item.strip()))
    return list_grade(len(marks.parts) - len(missed), missed, extra, flawless="fully_correct")
