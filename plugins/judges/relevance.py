"""A model judges each returned document alone: is it relevant to the question? Needs no gold.

A hit with no title and no text is irrelevant, and costs no call. For a vendor's own answer, the hits are its
sources. With `solver=retrieve`, no answer is paid for. The summary's columns are these:

- `relevant_per_query`, like `score`, is the mean over queries of relevant / returned, with 0 for no hits.
- `relevant_pooled` is all relevant / all returned.
- `documents` and `documents_per_query` count what was returned.
- `empty_queries` is the share of queries that returned nothing or failed.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from evalcore import Budget, Case, Effort, Grade, Hit, fill

from .shared.cases import rankings
from .shared.prompting import NoGoldJudge, quote, quote_hits, read_yes

if TYPE_CHECKING:
    from pandas import DataFrame

_TYPICAL_UNCUT_CHARS = 2000


class Relevance(NoGoldJudge):
    prompt: Path = Path(__file__).with_name("relevance.md")

    needs_answer = False

    async def grade(self, case: Case) -> Grade:
        documents = list(dict.fromkeys(hit for hits in rankings(case) for hit in hits))
        if not documents:
            return Grade(score=0, reason="Nothing was returned.", details={"relevant": 0, "documents": 0})
        relevant = []
        for number, hit in enumerate(documents, start=1):
            if await self._is_relevant(hit, case):
                relevant.append(number)
        reason = f"Relevant: {len(relevant)} of {len(documents)}"
        which = f" (number {', '.join(map(str, relevant))})." if relevant else "."
        details = {"relevant": len(relevant), "documents": len(documents)}
        return Grade(score=len(relevant) / len(documents), reason=reason + which, details=details)

    async def _is_relevant(self, hit: Hit, case: Case) -> bool:
        if not (hit.title + hit.text).strip():
            return False
        document = quote_hits([hit], with_dates=case.shows_dates)
        prompt = fill(self.prompt, query=quote("query", case.task.question), document=document)
        return await case.ask(prompt, read_yes)

    def effort(self, budget: Budget) -> Effort:
        tokens = 200 + (budget.hit_chars or _TYPICAL_UNCUT_CHARS) / 4  # each prompt holds one document
        return Effort(turns=budget.hits, prompt_tokens=tokens, output_tokens=2, reads_hits=False)

    def columns(self, trials: "DataFrame") -> dict[str, float | None]:
        if trials.empty:
            return {}
        counts = trials.reindex(columns=["relevant", "documents"]).fillna(0)  # a failed search returned none
        documents = int(counts["documents"].sum())
        return {
            "relevant_per_query": float(trials["score"].mean()),
            "relevant_pooled": int(counts["relevant"].sum()) / documents if documents else 0.0,
            "documents": documents,
            "documents_per_query": documents / len(trials),
            "empty_queries": float((counts["documents"] == 0).mean()),
        }
