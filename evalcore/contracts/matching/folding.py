"""One spelling for the characters that people take to be the same."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_SPACED_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?:[\xa0\u2009\u202f]\d{3})+(?!\d)")
_POWER = r"(?<=\d)(?=[\p{Decomposition_Type=Super}--\p{L}])"
# Accents, and the vowel marks that writers may leave out. In Thai, Hindi or kana a mark changes the word.
_OPTIONAL_MARK = r"[\p{M}&&[\p{Inherited}\p{Arabic}\p{Hebrew}\p{Syriac}]--\p{Block=Hiragana}]"
# Unicode does not take ł, ø or the dotless i apart, but the name of each holds the plain letter.
_LATIN_NAME = re.compile(r"LATIN (SMALL|CAPITAL) (?:LETTER|LIGATURE) (?:DOTLESS )?([A-Z]|AE|OE)(?: WITH .*)?")
_SPELLINGS = {
    **dict.fromkeys("‘’ʻʼʾʿ´", "'"),
    **dict.fromkeys("—―™℠\N{ZERO WIDTH SPACE}", " "),
    "\N{MINUS SIGN}": "-",
    "\N{FULLWIDTH COMMA}": ", ",  # it parts clauses, and never digits
    "\N{LATIN SMALL LETTER ETH}": "d",
    "\N{LATIN CAPITAL LETTER ETH}": "D",
    "\N{LATIN SMALL LETTER THORN}": "th",
    "\N{LATIN CAPITAL LETTER THORN}": "Th",
    "\N{ARABIC DECIMAL SEPARATOR}": ".",
    "\N{ARABIC THOUSANDS SEPARATOR}": ",",
    "\N{ARABIC PERCENT SIGN}": "%",
    "\N{ARABIC TATWEEL}": "",
    "\N{ARABIC LETTER ALEF WASLA}": "\N{ARABIC LETTER ALEF}",
    "\N{ARABIC LETTER ALEF MAKSURA}": "\N{ARABIC LETTER YEH}",
    "\N{ARABIC LETTER FARSI YEH}": "\N{ARABIC LETTER YEH}",
    "\N{ARABIC LETTER KEHEH}": "\N{ARABIC LETTER KAF}",
    "\N{ARABIC LETTER TEH MARBUTA}": "\N{ARABIC LETTER HEH}",
}


@cache
def unicode_pattern(source: str) -> "regex.Pattern[str]":
    """A pattern that may name Unicode's properties. It is compiled on first use, to keep start-up quick."""
    import regex

    return regex.compile(source, regex.VERSION1 | regex.VERBOSE)


def folded(text: str) -> str:
    """The text without accents, and with plain digits, dashes and apostrophes. Its case is kept."""
    if text.isascii():
        return text
    text = _SPACED_THOUSANDS.sub(lambda number: "".join(number[0].split()), text)
    text = unicode_pattern(_POWER).sub("^", text)  # or 10² would become 102
    text = _NOT_ASCII.sub(lambda run: "".join(map(_folded_character, run[0])), text)
    return unicodedata.normalize("NFC", text)


@lru_cache(maxsize=2**15)
def _folded_character(character: str) -> str:
    if character in _SPELLINGS:
        return _SPELLINGS[character]
    parts = "".join(map(_plain, unicodedata.normalize("NFKD", character)))
    is_fraction = "\N{FRACTION SLASH}" in parts
    return f" {parts}" if is_fraction else parts  # or 1½ would become 11/2


def _plain(character: str) -> str:
    """The plain form of a character that Unicode takes no further apart."""
    if character in _SPELLINGS:
        return _SPELLINGS[character]
    if character.isdecimal():
        return str(unicodedata.decimal(character))
    if unicodedata.category(character) == "Pd":
        return "-"
    if unicode_pattern(rf"{_OPTIONAL_MARK}|\p{{Default_Ignorable_Code_Point}}").match(character):
        return ""
    latin = _LATIN_NAME.fullmatch(unicodedata.name(character, ""))
    if not latin:
        return character
    return latin[2].lower() if latin[1] == "SMALL" else latin[2]
