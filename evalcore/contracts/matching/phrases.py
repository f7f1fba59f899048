"""Finding an answer in a text, word for word."""

import re
import unicodedata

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
