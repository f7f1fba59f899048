"""Comparing a text with an accepted answer.

Some spellings can be read in two ways: "Lisbon's" holds "Lisbon", and yet "Macy's" is "Macys". So the text
and the gold are read alike in each of a few ways, and one way in which they agree is enough.
"""

import re
from collections import Counter
from collections.abc import Iterator, Set

from evalcore.contracts.matching.citations import without_citations
from evalcore.contracts.matching.folding import folded, unicode_pattern
from evalcore.contracts.matching.splitting import closed_up, split, unit_signs_in, without_article_a

_OTHER_ARTICLES = frozenset({"an", "the"})
_LETTERS_OR_DIGITS = re.compile(r"[^\W\d_]+|[1-9]\d*")


def words(text: str) -> list[str]:
    """The words of a text, without case, accents, punctuation, citations or English articles."""
    return _words(_prepared(text, gold="")) or _bare_words(text)


def paired_words(text: str, gold: str) -> tuple[list[str], list[str]]:
    """The words of a text and of an accepted answer, read in the way in which they agree best."""
    prepared_gold = _prepared(gold, gold)
    if not _words(prepared_gold):
        return _bare_words(text), _bare_words(gold)
    return max(_readings(_prepared(text, gold), prepared_gold), key=_agreement)


def contains_phrase(text: str, phrase: str) -> bool:
    """Whether the phrase's words stand together in the text, as whole words."""
    prepared_phrase = _prepared(phrase, phrase)
    wanted = _words(prepared_phrase)
    if not wanted:
        return _contains_as_written(text, phrase)
    prepared_text = _prepared(text, phrase)
    if not _may_hold(prepared_text, wanted):
        return False  # the common case, without splitting a long text
    return any(_stand_together(*reading) for reading in _readings(prepared_text, prepared_phrase))


def _prepared(text: str, gold: str) -> str:
    return folded(without_citations(text, gold))


def _words(text: str, unit_signs: Set[str] = frozenset(), *, keep_a: bool = False) -> list[str]:
    if not keep_a:
        text = without_article_a(text)
    return [word for word in split(text, unit_signs) if word not in _OTHER_ARTICLES]


def _bare_words(text: str) -> list[str]:
    """For a text of nothing but articles or symbols: "The" and "%" are answers too."""
    return split(folded(text)) or text.split()


def _readings(text: str, gold: str) -> Iterator[tuple[list[str], list[str]]]:
    """The words of both, in each way of reading them."""
    signs = unit_signs_in(gold)
    yield _words(text, signs), _words(gold)

    closed_text = closed_up(text)
    closed_gold = closed_up(gold)
    if (closed_text != text or closed_gold != gold) and _words(closed_gold):
        yield _words(closed_text, signs), _words(closed_gold)

    # Without its capital, the letter in "vitamin a deficiency" looks like the article.
    gold_with_a = _words(gold, keep_a=True)
    if "a" in gold_with_a and len(gold_with_a) > 1:
        yield _words(text, signs, keep_a=True), gold_with_a


def _agreement(reading: tuple[list[str], list[str]]) -> tuple[bool, int]:
    given, wanted = reading
    shared = Counter(given) & Counter(wanted)
    del shared["a"]  # or two texts would agree better for sharing an article
    return given == wanted, shared.total()


def _may_hold(text: str, wanted: list[str]) -> bool:
    """A quick test: however the text is read, it must have the phrase's longest run of letters or digits."""
    longest = max(_LETTERS_OR_DIGITS.findall(" ".join(wanted)), key=len, default="")
    text = text.casefold()
    for mark in ".,' ":
        text = text.replace(mark, "")
    return longest in text


def _stand_together(given: list[str], wanted: list[str]) -> bool:
    # Korean writes particles and endings on to the word before them.
    ending = "" if unicode_pattern(r"\p{Hangul}").match(wanted[-1]) else " "
    return f" {' '.join(wanted)}{ending}" in f" {' '.join(given)} "


def _contains_as_written(text: str, phrase: str) -> bool:
    if not phrase.strip():
        return False
    if f" {' '.join(phrase.split())} " in f" {' '.join(text.split())} ":
        return True
    return _bare_words(text) == _bare_words(phrase)
