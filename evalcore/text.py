"""Comparing, cleaning and displaying text that came from outside."""

import re
import unicodedata

CHARS_PER_TOKEN = 4  # a rough figure, for estimates

_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_ACCENT = re.compile("[\u0300-\u036f]")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
# A number keeps its sign and decimals, C++ and C# their symbols; scripts without spaces go by character.
_WORD = re.compile(
    rf"(?<![\w-])-?\d+(?:\.\d+)*(?![^\W_])|[{_IDEOGRAPHS}]"
    rf"|(?:[^\W_{_IDEOGRAPHS}]|[\u0900-\u0963\u0966-\u0dff])+(?:\+\+|#(?!\w))?"
)
_ARTICLES = frozenset({"a", "an", "the"})


def words(text: str) -> list[str]:
    """The words of a text, without case, accents, punctuation or English articles."""
    if not text.isascii():
        text = _ACCENT.sub("", unicodedata.normalize("NFKD", text.replace("\u2212", "-")))
    found = _WORD.findall(_THOUSANDS.sub("", text.casefold()))
    # "A" and "%" are answers too.
    return [word for word in found if word not in _ARTICLES] or found or text.split()


def contains_phrase(text: str, phrase: str) -> bool:
    """Whether the phrase's words stand together in the text, as whole words."""
    wanted = words(phrase)
    if not wanted:
        return False
    if text.isascii() and not wanted[0][-1].isdigit() and wanted[0] not in text.lower():
        return False  # the common case, without splitting a long text
    if _ARTICLES.issuperset(wanted) or not _WORD.search(phrase):
        return f" {' '.join(phrase.split())} " in f" {' '.join(text.split())} " or words(text) == wanted
    return f" {' '.join(wanted)} " in f" {' '.join(words(text))} "


def encodable(text: str) -> str:
    """The text with any half of a surrogate pair replaced, since UTF-8 cannot hold one."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def printable(text: str) -> str:
    """The text with the control characters that a terminal would obey replaced."""
    return _CONTROL.sub("\ufffd", encodable(text).replace("\r\n", "\n"))


def dollars(amount: float | None) -> str:
    """An amount of money, with more digits where cents would hide it."""
    if amount is None or amount != amount:
        return "unknown"
    return f"${amount:,.2f}" if amount >= 0.1 or amount == 0 else f"${amount:.4f}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
