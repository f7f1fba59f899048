"""Source recall, MRR and nDCG at k: where a task's gold URLs stand among the hits.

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
        gold = {page_of(url) for url in case.task.urls}
        searches = [[page_of(hit.url) for hit in hits[: self.k]] for hits in rankings(case)]
        pages = [page for search in searches for page in search]
        redirects = [page for page in pages if page.is_redirect and page not in gold]
        self._warn_of(redirects)
        # With only some redirects the trial is scored, or a vendor's misses alone would drop out.
        if redirects and len(redirects) == len(pages):
            return Grade(score=None, reason="Every hit is a redirect, which hides its source.")

        rank_lists = [_ranks(search, gold) for search in searches]
        best = max(rank_lists, key=lambda ranks: self._score(ranks, len(gold)), default=[])
        reason = f"Gold sources in the top {self.k}: {len(best)} of {len(gold)}"
        reason += f", at rank {', '.join(map(str, best))}." if best else "."
        details = {}
        if redirects:
            reason += f" Hits that are redirects, and may hide one: {len(redirects)}."
            details["redirect_hits"] = len(redirects)
        return Grade(score=self._score(best, len(gold)), reason=reason, details=details)

    def applies(self, task: Task) -> bool:
        return bool(task.urls)

    def evidence(self, task: Task, text: str) -> None:
        return None  # what counts is a page's address, not its text

    def columns(self, trials: "DataFrame") -> dict[str, float | None]:
        if "redirect_hits" not in trials:
            return {}
        return {"redirect_hits": float(trials["redirect_hits"].sum())}

    def _score(self, ranks: list[int], golds: int) -> float:
        if not ranks:
            return 0
        if self.metric == "recall":
            return len(ranks) / golds
        if self.metric == "mrr":
            return 1 / ranks[0]
        ideal_ranks = range(1, min(golds, self.k) + 1)
        return _discounted_gain(ranks) / _discounted_gain(ideal_ranks)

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


def _ranks(pages: list[Page], gold: set[Page]) -> list[int]:
    """Where each gold page first appears, from 1."""
    return sorted(pages.index(page) + 1 for page in gold if page in pages)


def _discounted_gain(ranks: Iterable[int]) -> float:
    return sum(1 / log2(rank + 1) for rank in ranks)
