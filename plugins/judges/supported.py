"""A model judges whether the answer is supported by what was retrieved. Needs no gold.

It sees the question, the answer and every hit. An empty answer scores 0 with no call, and so does an answer
for which nothing was retrieved.
"""

from pathlib import Path

from evalcore import Budget, Case, Effort, Grade, fill

from .shared.prompting import NoGoldJudge, quote, quote_hits, read_verdict

_VERDICTS = {"SUPPORTED": "SUPPORTED", "UNSUPPORTED": "UNSUPPORTED", "NO ANSWER": "NO_ANSWER"}
# Declining scores 0, or a vendor that finds nothing would never be caught out and would come first.
_REASONS = {
    "SUPPORTED": "What was retrieved supports the answer.",
    "UNSUPPORTED": "What was retrieved does not support the answer.",
    "NO_ANSWER": "No answer was given.",
}


class Supported(NoGoldJudge):
    prompt: Path = Path(__file__).with_name("supported.md")

    async def grade(self, case: Case) -> Grade:
        if not case.answer.strip():
            return Grade(score=0, reason="The answer is empty.")
        if not case.hits:
            return Grade(score=0, reason="Nothing was retrieved.")
        prompt = fill(
            self.prompt,
            documents=quote_hits(case.hits, with_dates=case.shows_dates),
            question=quote("question", case.task.question),
            answer=quote("answer", case.answer),
        )
        verdict = await case.ask(prompt, lambda reply: read_verdict(reply, _VERDICTS))
        return Grade(score=verdict == "SUPPORTED", reason=_REASONS[verdict])

    def effort(self, budget: Budget) -> Effort:
        return Effort(turns=1, prompt_tokens=300, output_tokens=4)
