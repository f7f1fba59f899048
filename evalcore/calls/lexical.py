"""A reader with no LLM: it picks the retrieved sentence that best matches the question."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from evalcore.text import words

_STEM_LETTERS = 5  # so that "compressed" matches "compression"
# A blank line, or a closing mark before a capital. An initial, as in "John F. Kennedy", ends nothing.
_BREAK = re.compile(r"\n\s*\n|(?<=[.!?])(?<!\b[A-Z]\.)\s+(?=[\"'“(]?[A-ZÀ-ÞА-Я])|(?<=[。！？])")


def pick(question: str, passages: Sequence[str]) -> str:
    """The sentence that shares the most words with the question, rare words counting for more.

    The earliest wins a tie, so the search's ranking decides. With no text at all, the answer is empty.
    """
    sentences = [" ".join(part.split()) for text in passages for part in _BREAK.split(text) if part.strip()]
    asked = _stems(question)
    shared = {sentence: asked & _stems(sentence) for sentence in sentences}
    holders = Counter(stem for stems in shared.values() for stem in stems)

    def overlap(sentence: str) -> float:
        # fsum, because a set's order changes between processes and must not break a tie.
        return math.fsum(math.log(1 + len(shared) / holders[stem]) for stem in shared[sentence])

    return max(shared, key=overlap, default="")


def _stems(text: str) -> set[str]:
    return {word[:_STEM_LETTERS] for word in words(text)}
