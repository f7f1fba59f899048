"""Cleaning and displaying text that came from outside."""

import math
import re
from collections.abc import Sequence

CHARS_PER_TOKEN = 4  # a rough figure, for estimates

_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def encodable(text: str) -> str:
    """The text with any half of a surrogate pair replaced, since UTF-8 cannot hold one."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text


def printable(text: str) -> str:
    """The text with the control characters that a terminal would obey replaced."""
    if text.replace("\n", "").isprintable():  # most text, and far quicker than the search below
        return text
    return _CONTROL.sub("\ufffd", encodable(text).replace("\r\n", "\n"))


def dollars(amount: float | None) -> str:
    """An amount of money, with more digits where cents would hide it."""
    if amount is None or math.isnan(amount):
        return "unknown"
    if amount >= 0.1 or amount == 0:
        return f"${amount:,.2f}"
    return f"${amount:.4f}"


def plural(count: int, noun: str) -> str:
    ending = "" if count == 1 else "s"
    return f"{count:,} {noun}{ending}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    if seconds < 48 * 3600:
        return f"{seconds / 3600:.1f} h"
    return f"{seconds / 86400:.0f} days"


def listed(names: Sequence[str]) -> str:
    """Names as they stand in a sentence. Of many, only the first few."""
    if len(names) > 4:
        return f"{', '.join(names[:3])} and {len(names) - 3} others"
    if len(names) == 1:
        return names[0]
    return f"{', '.join(names[:-1])} and {names[-1]}"


def excerpt(text: str, length: int, around: tuple[str, ...] = ()) -> str:
    """At most about `length` characters: the start, unless one of the phrases first comes after it."""
    if len(text) <= length:
        return text
    lowered = text.lower()
    places = [lowered.find(phrase.lower()) for phrase in around if phrase]
    first_place = min((place for place in places if place >= 0), default=0)
    start = 0
    if first_place > length * 0.8:
        start = min(first_place - length // 2, len(text) - length)
    before = "…" if start > 0 else ""
    after = "…" if start + length < len(text) else ""
    return f"{before}{text[start : start + length].strip()}{after}"
