"""The answer is one of the accepted answers, apart from case, accents, punctuation and articles."""

from evalcore import Case, Grade, Judge, paired_words

from .shared.cases import missing_answer


class Exact(Judge):
    version = 2

    async def grade(self, case: Case) -> Grade:
        if miss := missing_answer(case):
            return miss
        for gold in case.task.gold:
            given, wanted = paired_words(case.answer, gold)
            if given == wanted:
                return Grade(score=1, reason="The answer is an accepted answer.")
        return Grade(score=0, reason="The answer differs from every accepted answer.")
