"""Source recall, MRR and nDCG at k: where a task's gold URLs stand among the hits.

nDCG takes each URL's gain from `task.expected["url_grades"]`, and it is 1 for a URL that has none.

Of several searches, the best counts. A fetched page never does. A known redirect that hides its target brings
a warning and is a miss, and the summary counts these in `redirect_hits`.
"""

import logging
from collections.abc import Iterable
from functools import cached_property
from math import log2
from typing import TYPE_CHECKING, Literal

from pydantic import PositiveInt

from evalcore import Case, Grade, Judge, Task

from .shared.cases import rankings
from .shared.urls import Page, page_of

if TYPE_CHECKING:
    from pandas import DataFrame

log = logging.getLogger("evalcore")


class Sources(Judge):
    metric: Literal["recall", "mrr", "ndcg"] = "recall"
    k: PositiveInt = 5

    version = 2
    needs_answer = False

    async def grade(self, case: Case) -> Grade:
        gold = _gains(case.task)
        searches = [[page_of(hit.url) for hit in hits[: self.k]] for hits in rankings(case)]
        pages = [page for search in searches for page in search]
        redirects = [page for page in pages if page.is_redirect and page not in gold]
        self._warn_of(redirects)
        # With only some redirects the trial is scored, or a vendor's misses alone would drop out.
        if redirects and len(redirects) == len(pages):
            return Grade(score=None, reason="Every hit is a redirect, which hides its source.")

        rank_lists = [_ranks(search, gold) for search in searches]
        best = max(rank_lists, key=lambda ranks: self._score(ranks, gold), default={})
        reason = f"Gold sources in the top {self.k}: {len(best)} of {len(gold)}"
        reason += f", at rank {', '.join(map(str, best))}." if best else "."
        details = {}
        if redirects:
            reason += f" Hits that are redirects, and may hide one: {len(redirects)}."
            details["redirect_hits"] = len(redirects)
        return Grade(score=self._score(best, gold), reason=reason, details=details)

    def applies(self, task: Task) -> bool:
        return bool(task.urls)

    def evidence(self, task: Task, text: str) -> None:
        return None  # what counts is a page's address, not its text

    def columns(self, trials: "DataFrame") -> dict[str, float | None]:
        if "redirect_hits" not in trials:
            return {}
        return {"redirect_hits": float(trials["redirect_hits"].sum())}

    def _score(self, ranks: dict[int, float], gold: dict[Page, float]) -> float:
        if not ranks:
            return 0
        if self.metric == "recall":
            return len(ranks) / len(gold)
        if self.metric == "mrr":
            return 1 / min(ranks)
        ideal = enumerate(sorted(gold.values(), reverse=True)[: self.k], start=1)
        return min(1, _discounted_gain(ranks.items()) / _discounted_gain(ideal))

    def _warn_of(self, redirects: list[Page]) -> None:
        for page in redirects:
            host = page.address.partition("/")[0]
            if host not in self._hosts_warned_of:
                self._hosts_warned_of.add(host)
                log.warning(
                    "Some hits are redirects through %s, so %s cannot tell their sources. A trial with no "
                    "other hit has no score, and in any other they count as misses.",
                    host,
                    self.name,
                )

    @cached_property
    def _hosts_warned_of(self) -> set[str]:
        return set()


def _gains(task: Task) -> dict[Page, float]:
    """Of several spellings of one page, the best grade counts."""
    grades = task.expected.get("url_grades", {})
    graded = sorted((grades.get(url, 1), url) for url in task.urls)
    return {page_of(url): grade for grade, url in graded}


def _ranks(pages: list[Page], gold: dict[Page, float]) -> dict[int, float]:
    """Where each gold page first appears, from 1, with its gain."""
    return dict(sorted((pages.index(page) + 1, gain) for page, gain in gold.items() if page in pages))


def _discounted_gain(gains_by_rank: Iterable[tuple[int, float]]) -> float:
    return sum(gain / log2(rank + 1) for rank, gain in gains_by_rank)
