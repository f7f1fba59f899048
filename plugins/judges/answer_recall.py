"""Answer recall at k: one of a search's first hits holds an accepted answer."""

from pydantic import PositiveInt

from evalcore import Case, Grade, Hit, Judge, Task, contains_phrase

from .shared.cases import page_grade, rankings


class AnswerRecall(Judge):
    k: PositiveInt = 5

    version = 2
    needs_answer = False

    async def grade(self, case: Case) -> Grade:
        if of_a_page := page_grade(case):
            return of_a_page
        ranks = []
        for hits in rankings(case):
            for rank, hit in enumerate(hits[: self.k], start=1):
                if _holds_answer(hit, case.task):
                    ranks.append(rank)
        if not ranks:
            return Grade(score=0, reason=f"No hit in the top {self.k} holds an accepted answer.")
        return Grade(score=1, reason=f"Hit {min(ranks)} holds an accepted answer.")


def _holds_answer(hit: Hit, task: Task) -> bool:
    return any(contains_phrase(text, gold) for text in (hit.title, hit.text) for gold in task.gold)
