"""Source recall, MRR and nDCG at k: where a task's gold URLs stand among the hits."""

import re
from math import log2
from typing import Literal
from urllib.parse import unquote

from pydantic import PositiveInt

from evalcore import Case, Grade, Hit, Judge, Task

from .rankings import rankings

_URL = re.compile(r"(?:[a-z][a-z0-9+.-]*://)?(?:www\.)?([^/?#]*)([^?#]*)\??([^#]*)", re.IGNORECASE)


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
    """A URL without what leaves the page the same. The query stays, since it often names the page."""
    parts = _URL.match(url.strip())
    assert parts  # every group may be empty
    host, path, query = parts.groups()
    fields = sorted(unquote(field) for field in query.split("&") if field and not field.startswith("utm_"))
    return f"{host.lower()}{unquote(path).rstrip('/')}?{'&'.join(fields)}"
