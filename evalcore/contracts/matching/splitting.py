"""From folded text to words."""

import re
from collections.abc import Set
from typing import TYPE_CHECKING

from evalcore.contracts.matching.folding import unicode_pattern
from evalcore.contracts.matching.numbers import plain_numbers

if TYPE_CHECKING:
    import regex

_UNIT_SIGN = r"[\p{Sc}%‰]"
# These scripts have no spaces, so each character, with its marks, stands for a word.
_UNSPACED = r"[\p{L}\p{Nl}]&&[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Line_Break=Complex_Context}]"
_SPACED = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]--\p{{Hangul}}]"
_LETTER = rf"[{_SPACED}--\d]"
# A dash is a minus sign unless it joins two things, as in COVID-19, 1973-74, 5%-10% or 3月-5月.
_MINUS = rf"(?<! {_SPACED} | [-)\]%°] | \d [\ *\p{{L}}] \*? ) -"
_UNIT = rf"(?! (?:st|nd|rd|th) \b ) (?: {_LETTER}{{2,}}+ | [mglhvw] )"
_WORD = rf"""
    (?P<word>
        {_LETTER}++ (?: (?! \d+ \.\d ) {_SPACED}++ )? (?: \+\+ | \#(?!\w) )?  # H2O, C++ and C# are one word
      | [{_UNSPACED}] \p{{M}}*
      | \p{{Hangul}}+
      | \d++ (?! (?: {_UNIT} | e[-+]?\d+ ) (?! {_SPACED} ) ) {_SPACED}++  # so are 3rd and 1990s, but not 5km
    )
  | (?P<minus> {_MINUS} )?
    (?: (?P<sign_before> {_UNIT_SIGN} ) \ ? )?
    (?P<digits> (?: (?<! [\w.)\]] ) \. )? \d+ (?: [.,]\d+ )* )
    (?P<power> \^-?\d+ | e[-+]?\d+ (?! {_SPACED} ) )?
    (?: \ ? (?P<sign_after> {_UNIT_SIGN} ) (?! \d ) )?
"""
_VERSION_PREFIX = re.compile(r"v(?<!\wv)(?=\d+\.\d)")
# Parted, "don't" would hold the name Don, and "I'd" the letter D.
_CONTRACTION = r"""
    ' (?<= \p{L}' ) (?= (?:t|ll|re|ve|d|m) \b )
  | ' (?<= \b (?:it|he|she|that|there|here|what|who|let) ' ) (?= s\b )
"""
# No article stands before these, so an A before one is the letter.
_AFTER_THE_LETTER = r"""(?i:
    (?:and|or|is|are|was|has|in|of|to|for|from|with|because) (?![\w-])
  | (?:major|minor|flat|sharp|positive|negative|levels?) (?! [\ -]* (?!major|minor) \w )
)"""
_ARTICLE_A = rf"""
    (?: a (?<! [\w.'-] a ) | A (?<! [\w.'-] A ) (?! (?<= \w\ A ) \ \p{{Ll}} ) )  # not in "vitamin A helps"
    (?= \s+ (?! {_AFTER_THE_LETTER} ) [\p{{Pi}}\p{{Sc}}"'`*_\[]* \w )
"""
_INITIALS = r"\b \p{L} \. (?: (?: \ ? \p{L} \. )+ (?: \p{L} \b )? | \p{L} \b )"
_SPACED_THOUSANDS = r"(?<! [\d.,] ) \b \d{1,3} (?: \ \d{3} )+ \b"
_INNER_APOSTROPHE = r"' (?<= \w' ) (?= \w )"
_PUNCTUATION = re.compile(r"[.' ]")


def split(text: str, unit_signs: Set[str] = frozenset()) -> list[str]:
    """Every word, in lower case. If `unit_signs` names any, a number with another such sign keeps it."""
    text = _VERSION_PREFIX.sub("", text.casefold())
    if "'" in text:
        text = unicode_pattern(_CONTRACTION).sub("", text)
    found = []
    for word, minus, sign_before, digits, power, sign_after in unicode_pattern(_WORD).findall(text):
        if word:
            found.append(word)
            continue
        numbers = list(plain_numbers(digits))
        numbers[0] = minus + numbers[0]
        numbers[-1] += power
        sign = sign_before or sign_after
        if unit_signs and sign not in unit_signs:
            numbers[-1] += sign
        found += numbers
    return found


def unit_signs_in(text: str) -> set[str]:
    """Such as $, € and %."""
    return set(unicode_pattern(_UNIT_SIGN).findall(text))


def without_article_a(text: str) -> str:
    """The text without the article "a". The letter, as in "Vitamin A" or "A major", stays."""
    return unicode_pattern(_ARTICLE_A).sub(" ", text)


def closed_up(text: str) -> str:
    """The text with `U.S.` as `US`, `Macy's` as `Macys` and `12 500` as `12500`."""
    pattern = unicode_pattern(f"{_INITIALS} | {_SPACED_THOUSANDS} | {_INNER_APOSTROPHE}")
    return pattern.sub(_without_punctuation, text)


def _without_punctuation(found: "regex.Match[str]") -> str:
    ending = " " if found[0].endswith(".") else ""
    return _PUNCTUATION.sub("", found[0]) + ending
