"""A reader with no LLM: it picks the retrieved sentence that best matches the question."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from evalcore.calls.http.connections import Connections
from evalcore.calls.models.client import ChatRequest, ModelClient
from evalcore.calls.trace import TryTrace
from evalcore.contracts.matching import words
from evalcore.contracts.model import TokenPrice
from evalcore.records import Completion

_STEM_LETTERS = 5  # so that "compressed" matches "compression"
_RANK_DISCOUNT = 0.8
# Rare in documents, so they would pass for telling words.
_ASKING = frozenset({"what", "which", "who", "when", "where", "why", "how", "do", "does", "did", "i", "my"})
# A blank line, or a closing mark before a capital. An initial, as in "John F. Kennedy", ends nothing.
_BREAK = re.compile(r"\n\s*\n|(?<=[.!?])(?<!\b[A-Z]\.)\s+(?=[\"'“(]?[A-ZÀ-ÞА-Я])|(?<=[。！？])")


class LexicalClient(ModelClient):
    is_language_model = False
    in_process = True

    def warnings(self) -> list[str]:
        return []

    def price(self, input_tokens: int = 0) -> TokenPrice:
        return TokenPrice(input=0, output=0)

    def prepare(self) -> None:
        """There is nothing to load."""

    async def complete(self, request: ChatRequest, connections: Connections, trace: TryTrace) -> Completion:
        passages: list[str] = []
        for call in request.earlier_calls:
            if call.answer:
                passages.append(call.answer)
            else:
                passages.extend(hit.text for hit in call.seen)
        message = {"role": "assistant", "content": pick(request.question, passages)}
        return Completion(message=message, cost_usd=0)


def pick(question: str, passages: Sequence[str]) -> str:
    """The sentence that shares the most words with the question, or "" if there is no text.

    Rare words count for more, and so do the passages that the search ranked higher.
    """
    ranks: dict[str, int] = {}
    for rank, text in enumerate(passages):
        for sentence in filter(str.strip, _BREAK.split(text)):
            ranks.setdefault(" ".join(sentence.split()), rank)
    asked = _stems(question) - _ASKING
    shared = {sentence: asked & _stems(sentence) for sentence in ranks}
    holders = Counter(stem for stems in shared.values() for stem in stems)

    def merit(sentence: str) -> float:
        # fsum, because a set's order changes between processes and must not break a tie.
        overlap = math.fsum(math.log(1 + len(ranks) / holders[stem]) for stem in shared[sentence])
        return overlap * _RANK_DISCOUNT ** ranks[sentence]

    return max(ranks, key=merit, default="")


@lru_cache(maxsize=8192)  # the same passages come back for many questions
def _stems(text: str) -> frozenset[str]:
    return frozenset(word[:_STEM_LETTERS] for word in words(text))
