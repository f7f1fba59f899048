"""One spelling for each way of writing a number."""

import re
from functools import lru_cache

_COMMA_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{2})*(?:,\d{3})+(?:\.\d+)?")  # India groups by two
# "1.234" alone may be either, and is left as it is.
_POINT_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:(?:\.\d{3})+,\d+|(?:\.\d{3}){2,})")
_DECIMAL_COMMA = re.compile(r"\d+,\d{1,2}|0,\d+")
_ZERO_DECIMALS = re.compile(r"(\d+)\.00?")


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
