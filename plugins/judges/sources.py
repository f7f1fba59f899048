"""Source recall, MRR and nDCG at k: where a task's gold URLs stand among the hits."""

from math import log2
from typing import Literal

from pydantic import PositiveInt

from evalcore import Case, Grade, Hit, Judge, Task

from .rankings import rankings
from .urls import page_parts


class Sources(Judge):
    metric: Literal["recall", "mrr", "ndcg"] = "recall"
    k: PositiveInt = 5

    needs_answer = False

    async def grade(self, case: Case) -> Grade:
        gold = {_page(url) for url in case.task.urls}
        searches = [_ranks(hits[: self.k], gold) for hits in rankings(case)]
        best = max(searches, key=lambda ranks: self._score(ranks, len(gold)), default=[])
        reason = f"Gold sources in the top {self.k}: {len(best)} of {len(gold)}"
        where = f", at rank {', '.join(map(str, best))}." if best else "."
        return Grade(score=self._score(best, len(gold)), reason=reason + where)

    def applies(self, task: Task) -> bool:
        return bool(task.urls)

    def evidence(self, task: Task, text: str) -> None:
        return None  # what counts is a page's address, not its text

    def _score(self, ranks: list[int], golds: int) -> float:
        if not ranks:
            return 0
        if self.metric == "recall":
            return len(ranks) / golds
        if self.metric == "mrr":
            return 1 / ranks[0]
        ideal = range(1, min(golds, self.k) + 1)
        return sum(1 / log2(rank + 1) for rank in ranks) / sum(1 / log2(rank + 1) for rank in ideal)


def _ranks(hits: list[Hit], gold: set[str]) -> list[int]:
    """Where each gold page first appears, from 1."""
    pages = [_page(hit.url) for hit in hits]
    return sorted(pages.index(page) + 1 for page in gold if page in pages)


def _page(url: str) -> str:
    address, fields = page_parts(url)
    return f"{address}?{'&'.join(field for field in fields if not field.startswith('utm_'))}"
