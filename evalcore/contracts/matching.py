"""Finding an answer in a text, word for word.

The word judges use it, and so does the search for the cause of a loss under every judge.

These count as the same:

- Spellings that differ in case, in accents (Łódź, Lodz), in Arabic or Hebrew vowel marks, or in English
  articles.
- "U.S." and "US"; "Macy's" and "Macys".
- "12,500" and "12 500"; "3,5" and "3.5"; "27.00" and "27"; "3.5km" and "3.5 km"; "v3.11" and "3.11"; a
  number in any script's digits.
- "$5" and "5". A currency or a percent sign may be left out.

These differ:

- Spellings that differ in Thai or Indic marks.
- "Vitamin A" and "Vitamin C"; "C++" and "C".
- "-40" and "40"; "3.10" and "3.1"; "1.000" and "1000"; "10²" and "102".
- "$5" and "€5".

Citations such as [2], and web addresses, are left out unless the accepted answer has one. Chinese, Japanese
and Thai are matched by character, and Korean by a word's start, so a short answer can be found inside a
longer word.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Set
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

_NAME = "(?:think|thinking|thought|reasoning)"
_QUOTE = "[`'\"]"
_OPENING = re.compile(rf"<{_NAME}>", re.IGNORECASE)
_CLOSING = re.compile(rf"</{_NAME}>", re.IGNORECASE)
# A tag in quotation marks or backticks is being talked about, as in code that parses such replies.
_UNQUOTED_OPENING = re.compile(rf"(?<!{_QUOTE})<{_NAME}>", re.IGNORECASE)
_UNQUOTED_CLOSING = re.compile(rf"(?<!{_QUOTE})</{_NAME}>|</{_NAME}>(?!{_QUOTE})", re.IGNORECASE)
_OPENING_A_LINE = re.compile(rf"^[ \t]*<{_NAME}>", re.IGNORECASE | re.MULTILINE)

_NOT_ASCII = re.compile(r"[^\x00-\x7f][^\x00-\x7f]*")  # `re` finds this far sooner than with a plus
_SPACES_IN_NUMBERS = "\xa0\u2009\u202f"
_SPACED_THOUSANDS = re.compile(rf"\d(?<![\d.,]\d)\d{{0,2}}(?:[{_SPACES_IN_NUMBERS}]\d{{3}})+(?!\d)")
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

# [1], [1, 2], [^1], [web:1], 【1†source】, and a raised number after a word. A year in brackets is none.
_MARK = r"""
    \[ (?: \^ | (?i:web|source|cite|doc|ref) [:\ ]* )? \d{1,3} (?: \ ? [,;\p{Pd}] \ ? \d{1,3} )* \]
  | 【 \d{1,3} (?: [:†] [^】]{0,200} )? 】
  | [\p{No}&&\p{Decomposition_Type=Super}]+
    (?<= (?: \p{L}{3} | [.,;] ) [\p{No}&&\p{Decomposition_Type=Super}]{1,3} )
"""
_TARGET = r"\((https?://(?:[^\s()]|\([^\s()]*\))++)(?: \"[^\"\n]*\")?\)"
_LINK_IN_BRACKETS = re.compile(rf"\((?:\[[^\[\]\n]*\]{_TARGET}[,; ]*)+\)")
_LINK_TARGET = re.compile(rf"(?<=\]){_TARGET}")
_ADDRESS = re.compile(r"https?://[^\s<>\"，。、；！？（）]+", re.IGNORECASE)
_NAMES_AN_ADDRESS = re.compile(r"(?:https?://)?(?:www\.)?(\S*[./]\S*?)/?")
_LIST_OF_NUMBERS = re.compile(r"\d+(?:, \d+)+")

_COMMA_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{2})*(?:,\d{3})+(?:\.\d+)?")  # India groups by two
# "1.234" alone may be either, and is left as it is.
_POINT_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:(?:\.\d{3})+,\d+|(?:\.\d{3}){2,})")
_DECIMAL_COMMA = re.compile(r"\d+,\d{1,2}|0,\d+")
_ZERO_DECIMALS = re.compile(r"(\d+)\.00?")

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
_THOUSANDS_AS_WORDS = r"(?<! [\d.,] ) \b \d{1,3} (?: \ \d{3} )+ \b"
_INNER_APOSTROPHE = r"' (?<= \w' ) (?= \w )"
_PUNCTUATION = re.compile(r"[.' ]")

_MOST_WORDS_OF_A_GOLD = 8  # a sentence is never found as it is
_OTHER_ARTICLES = frozenset({"an", "the"})
_LETTERS_OR_DIGITS = re.compile(r"[^\W\d_]+|[1-9]\d*")


def final_answer(text: str) -> str:
    """A reply without its reasoning in `<think>` tags. A reply that has none is returned as it is."""
    if "<" not in text:
        return text
    answer = _without_blocks(_after_lone_closing_tag(text))
    return text if answer == text else answer.strip()


def _after_lone_closing_tag(text: str) -> str:
    """Some servers put the opening tag in the prompt, so that the reply starts in mid-thought."""
    closing = _UNQUOTED_CLOSING.search(text)
    if closing and not _OPENING.search(text, 0, closing.start()):
        return text[closing.end() :]
    return text


def _without_blocks(text: str) -> str:
    kept = []
    position = 0
    while opening := _UNQUOTED_OPENING.search(text, position):
        closing = _CLOSING.search(text, opening.end())
        if not closing:
            break
        kept.append(text[position : opening.start()])
        position = closing.end()
    rest = text[position:]
    # A block that is never closed was cut off, and all of it is reasoning.
    unclosed = _OPENING_A_LINE.search(rest)
    kept.append(rest[: unclosed.start()] if unclosed else rest)
    return "".join(kept)


@cache
def unicode_pattern(source: str) -> "regex.Pattern[str]":
    """A pattern that may name Unicode's properties. It is compiled on first use, to keep start-up quick."""
    import regex

    return regex.compile(source, regex.VERSION1 | regex.VERBOSE)


def folded(text: str) -> str:
    """The text without accents, and with plain digits, dashes and apostrophes. Its case is kept."""
    if text.isascii():
        return text
    if any(space in text for space in _SPACES_IN_NUMBERS):
        text = _SPACED_THOUSANDS.sub(lambda number: "".join(number[0].split()), text)
    return unicodedata.normalize("NFC", _NOT_ASCII.sub(_folded_run, text))


def _folded_run(run: re.Match[str]) -> str:
    before = run.string[run.start() - 1 : run.start()]
    marked = unicode_pattern(_POWER).sub("^", before + run[0])  # or 10² would become 102
    return "".join(map(_folded_character, marked[len(before) :]))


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


def without_citations(text: str, gold: str) -> str:
    """The text without citation marks and web addresses, except those that the gold may be asking for."""
    if "://" in text:
        text = _without_addresses(text, gold)
    if not _asks_for_marks(gold) and ("[" in text or not text.isascii()):
        text = unicode_pattern(_MARK).sub(" ", text)
    return text


def _asks_for_marks(gold: str) -> bool:
    """As `argv[1]` and `1, 2, 3` do."""
    return bool(unicode_pattern(_MARK).search(gold) or _LIST_OF_NUMBERS.fullmatch(gold))


def _without_addresses(text: str, gold: str) -> str:
    def dropped_unless_asked_for(citation: re.Match[str]) -> str:
        addresses = _ADDRESS.findall(citation[0])
        return citation[0] if any(_asks_for(address, gold) for address in addresses) else " "

    for pattern in (_LINK_IN_BRACKETS, _LINK_TARGET, _ADDRESS):
        text = pattern.sub(dropped_unless_asked_for, text)
    return text


def _asks_for(address: str, gold: str) -> bool:
    """Whether the gold is this address, its host or a part of its path."""
    named = _NAMES_AN_ADDRESS.fullmatch(gold.strip().lower())
    if not named:
        return False
    address = address.lower()
    host = address.split("/")[2]
    return named[1] in (address if "/" in named[1] else host)


@lru_cache(maxsize=4096)
def plain_numbers(written: str) -> tuple[str, ...]:
    """The number that digits, points and commas spell, or the several in a list such as `1990,1991`."""
    if written.startswith("."):
        written = "0" + written
    if _COMMA_THOUSANDS.fullmatch(written):
        written = written.replace(",", "")
    elif _POINT_THOUSANDS.fullmatch(written):
        written = written.replace(".", "").replace(",", ".")
    elif _DECIMAL_COMMA.fullmatch(written):
        written = written.replace(",", ".")
    return tuple(map(_without_zero_decimals, written.split(",")))


def _without_zero_decimals(number: str) -> str:
    """27.00 is 27. Other zeros stay, since the version 3.10 is not 3.1."""
    whole = _ZERO_DECIMALS.fullmatch(number)
    return whole[1] if whole else number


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
    pattern = unicode_pattern(f"{_INITIALS} | {_THOUSANDS_AS_WORDS} | {_INNER_APOSTROPHE}")
    return pattern.sub(_without_punctuation, text)


def _without_punctuation(found: "regex.Match[str]") -> str:
    ending = " " if found[0].endswith(".") else ""
    return _PUNCTUATION.sub("", found[0]) + ending


def words(text: str) -> list[str]:
    """The words of a text, without case, accents, punctuation, citations or English articles."""
    return _words(_prepared(text, gold="")) or _bare_words(text)


def paired_words(text: str, gold: str) -> tuple[list[str], list[str]]:
    """The words of a text and of an accepted answer, read in the way in which they agree best."""
    prepared_gold = _prepared(gold, gold)
    if not _words(prepared_gold):
        return _bare_words(text), _bare_words(gold)
    return max(_readings(_prepared(text, gold), prepared_gold), key=_agreement)


# Some spellings can be read in two ways: "Lisbon's" holds "Lisbon", and yet "Macy's" is "Macys". So the text
# and the gold are read alike in each of a few ways, and one way in which they agree is enough.
def contains_phrase(text: str, phrase: str) -> bool:
    """Whether the phrase's words stand together in the text, as whole words."""
    prepared_phrase, longest_run = _sought(phrase)
    if not prepared_phrase:
        return _contains_as_written(text, phrase)
    if longest_run not in _run_together(text):
        return False  # the common case, without splitting a long text
    return any(_stand_together(*reading) for reading in _readings(_prepared(text, phrase), prepared_phrase))


def holds_gold(text: str, golds: Iterable[str]) -> bool | None:
    """Whether a paragraph has one of the accepted answers, or None if all are too long to be found."""
    findable = [gold for gold in golds if len(gold.split()) <= _MOST_WORDS_OF_A_GOLD]
    if not findable:
        return None
    return any(contains_phrase(paragraph, gold) for paragraph in text.split("\n\n") for gold in findable)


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


@lru_cache(maxsize=256)
def _sought(phrase: str) -> tuple[str, str]:
    """The phrase prepared, or "" if it has no word, and its longest run of letters or digits."""
    prepared = _prepared(phrase, phrase)
    wanted = " ".join(_words(prepared))
    return prepared if wanted else "", max(_LETTERS_OR_DIGITS.findall(wanted), key=len, default="")


def _run_together(text: str) -> str:
    """It holds every run of letters or digits that any reading of the text has."""
    text = folded(text).casefold()
    for mark in ".,' ":
        text = text.replace(mark, "")
    return text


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
