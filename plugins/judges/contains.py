"""The answer holds an accepted answer, as whole words."""

from pydantic import PositiveInt

from evalcore import Case, Grade, Judge, contains_phrase, words


class Contains(Judge):
    max_words: PositiveInt | None = 80  # without a cap, copying out every hit would pass

    async def grade(self, case: Case) -> Grade:
        if not case.answer.strip():
            return Grade(score=0, reason="The answer is empty.")
        if not any(contains_phrase(case.answer, gold) for gold in case.task.gold):
            return Grade(score=0, reason="The answer holds no accepted answer.")
        length = len(words(case.answer))  # as matched, so that leaving out spaces does not evade the cap
        if self.max_words and length > max(self.max_words, *(len(words(gold)) for gold in case.task.gold)):
            return Grade(
                score=0, reason=f"The answer has {length} words, and judge.max_words is {self.max_words}."
            )
        return Grade(score=1, reason="The answer holds an accepted answer.")
