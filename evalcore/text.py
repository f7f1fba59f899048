"""Cleaning and displaying text that came from outside."""

import re
from collections.abc import Sequence

CHARS_PER_TOKEN = 4  # a rough figure, for estimates

_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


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


def listed(names: Sequence[str]) -> str:
    """Names as they stand in a sentence. Of many, only the first few."""
    if len(names) > 4:
        return f"{', '.join(names[:3])} and {len(names) - 3} others"
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def excerpt(text: str, length: int, around: tuple[str, ...] = ()) -> str:
    """At most about `length` characters: the start, unless one of the phrases first comes after it."""
    if len(text) <= length:
        return text
    lowered = text.lower()
    places = [place for phrase in around if phrase and (place := lowered.find(phrase.lower())) >= 0]
    place = min(places, default=0)
    start = min(place - length // 2, len(text) - length) if place > length * 0.8 else 0
    return f"{'…' * (start > 0)}{text[start : start + length].strip()}{'…' * (start + length < len(text))}"
