"""Real and varied text for hits: passages of the language reference that Python's `help()` shows."""

import random
from pydoc_data.topics import topics

from tests.emulators.vendor import Page

HITS = 8
HIT_CHARS = 600


def _passages():
    """No paragraph comes twice, and none is indented, since either would flatter the compression."""
    paragraphs = [" ".join(part.split()) for text in topics.values() for part in text.split("\n\n")]
    text = "\n".join(dict.fromkeys(paragraphs))
    return [text[start : start + HIT_CHARS] for start in range(0, len(text) - HIT_CHARS, HIT_CHARS)]


PAGES = [
    Page(f"https://example.com/reference/{number}", " ".join(passage.split()[1:7]), passage)
    for number, passage in enumerate(_passages())
]


def hits(query):
    return random.Random(query).sample(PAGES, HITS)
