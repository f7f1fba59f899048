"""The answer is one of the accepted answers, apart from case, accents, punctuation and articles."""

from evalcore import Case, Grade, Judge, words


class Exact(Judge):
    async def grade(self, case: Case) -> Grade:
        given = words(case.answer)
        if not given:
            return Grade(score=0, reason="The answer is empty.")
        if any(given == words(gold) for gold in case.task.gold):
            return Grade(score=1, reason="The answer is an accepted answer.")
        return Grade(score=0, reason="The answer differs from every accepted answer.")
