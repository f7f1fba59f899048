"""A model grades the answer as correct, incorrect or not attempted, as SimpleQA does.

An empty answer, or a trial that the vendor failed, is not attempted and costs no call. With c, i and n trials
of the three grades, `f_score` is 2c / (2c + 2i + n).
"""

from pathlib import Path
from typing import TYPE_CHECKING

from evalcore import Case, Grade, ModelJudge, fill

from .shared.prompting import quote, read_verdict

if TYPE_CHECKING:
    from pandas import DataFrame

# The letters are how SimpleQA's own prompt has a model reply, and a user may bring that prompt.
_GRADES = {
    "CORRECT": "CORRECT",
    "INCORRECT": "INCORRECT",
    "NOT ATTEMPTED": "NOT_ATTEMPTED",
    "A": "CORRECT",
    "B": "INCORRECT",
    "C": "NOT_ATTEMPTED",
}


class SimpleQA(ModelJudge):
    prompt: Path = Path(__file__).with_name("simpleqa.md")

    async def grade(self, case: Case) -> Grade:
        if not case.answer.strip():
            return Grade(score=0, reason="The answer is empty.", details={"grade": "NOT_ATTEMPTED"})
        prompt = fill(
            self.prompt,
            question=quote("question", case.task.question),
            gold="\n".join(quote("accepted", gold) for gold in case.task.gold),
            answer=quote("answer", case.answer),
        )
        grade = await case.ask(prompt, lambda reply: read_verdict(reply, _GRADES))
        reason = f"Graded {grade.lower().replace('_', ' ')}."
        return Grade(score=grade == "CORRECT", reason=reason, details={"grade": grade})

    def columns(self, trials: "DataFrame") -> dict[str, float | None]:
        if trials.empty:
            return {}
        # A trial that the vendor failed has no grade. It gave no answer, so it was not attempted.
        grades = list(trials.get("grade", []))
        total = len(trials)
        correct = grades.count("CORRECT")
        attempted = correct + grades.count("INCORRECT")
        return {
            "correct": correct / total,
            "not_attempted": (total - attempted) / total,
            "correct_given_attempted": correct / attempted if attempted else None,
            "f_score": 2 * correct / (total + attempted),
            "retrieved_tokens": float(trials["retrieved_tokens"].mean()),
        }
