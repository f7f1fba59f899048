"""Citations say where an answer came from, and are no part of it."""

import re

from evalcore.contracts.matching.folding import unicode_pattern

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
