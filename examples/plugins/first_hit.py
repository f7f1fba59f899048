"""A judge. Copy it into ./plugins, and use judge=first_hit."""

from evalcore import Case, Grade, Judge, contains_phrase


class FirstHit(Judge):
    needs_answer = False

    async def grade(self, case: Case) -> Grade:
        top = case.hits[0].text if case.hits else ""
        found = any(contains_phrase(top, gold) for gold in case.task.gold)
        return Grade(score=found, reason=f"The first hit {'holds' if found else 'lacks'} the answer.")
