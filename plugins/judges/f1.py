"""Token F1: how far the answer's words overlap those of the nearest accepted answer."""

from collections import Counter
from typing import NamedTuple

from evalcore import Case, Grade, Judge, paired_words

from .shared.cases import missing_answer


class Overlap(NamedTuple):
    """Counts of words."""

    shared: int
    given: int
    accepted: int

    @property
    def f1(self) -> float:
        return 2 * self.shared / (self.given + self.accepted) if self.shared else 0


class TokenF1(Judge):
    version = 2

    async def grade(self, case: Case) -> Grade:
        if miss := missing_answer(case):
            return miss
        overlaps = [_overlap(case.answer, gold) for gold in case.task.gold]
        best = max(overlaps, key=lambda overlap: overlap.f1)
        reason = f"Shared words: {best.shared}, of {best.given} given and {best.accepted} accepted."
        return Grade(score=best.f1, reason=reason)


def _overlap(answer: str, gold: str) -> Overlap:
    given, accepted = paired_words(answer, gold)
    shared = Counter(given) & Counter(accepted)
    return Overlap(shared.total(), len(given), len(accepted))
