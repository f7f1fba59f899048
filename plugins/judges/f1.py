"""Token F1: how far the answer's words overlap those of the nearest accepted answer."""

from collections import Counter

from evalcore import Case, Grade, Judge, words


class TokenF1(Judge):
    async def grade(self, case: Case) -> Grade:
        given = Counter(words(case.answer))
        if not given:
            return Grade(score=0, reason="The answer is empty.")
        golds = [Counter(words(gold)) for gold in case.task.gold]
        nearest = max(golds, key=lambda gold: _f1(given, gold))
        shared = (given & nearest).total()
        reason = f"Shared words: {shared}, of {given.total()} given and {nearest.total()} accepted."
        return Grade(score=_f1(given, nearest), reason=reason)


def _f1(given: Counter[str], gold: Counter[str]) -> float:
    return 2 * (given & gold).total() / (given.total() + gold.total())
