"""The answer holds an accepted answer, as whole words."""

import regex
from pydantic import PositiveInt

from evalcore import Case, Grade, Judge, contains_phrase, words

from .shared.cases import missing_answer, page_grade

# Thai, Lao, Khmer and Burmese are matched letter by letter, and a word has about four.
_UNSPACED_LETTER = regex.compile(r"\p{Line_Break=Complex_Context}")
_LETTERS_IN_A_WORD = 4


class Contains(Judge):
    max_words: PositiveInt | None = 80  # without a cap, copying out every hit would pass

    version = 2

    async def grade(self, case: Case) -> Grade:
        if settled := missing_answer(case) or page_grade(case):
            return settled
        if not any(contains_phrase(case.answer, gold) for gold in case.task.gold):
            return Grade(score=0, reason="The answer holds no accepted answer.")
        length = _length(case.answer)
        longest_gold = max(map(_length, case.task.gold))
        if self.max_words and length > max(self.max_words, longest_gold):
            reason = f"The answer has {length} words, and judge.max_words is {self.max_words}."
            return Grade(score=0, reason=reason)
        return Grade(score=1, reason="The answer holds an accepted answer.")


def _length(text: str) -> int:
    """In words as they are matched, so that leaving out spaces does not evade the cap."""
    matched = words(text)
    letters = [word for word in matched if _UNSPACED_LETTER.match(word)]
    return len(matched) - len(letters) + len(letters) // _LETTERS_IN_A_WORD
