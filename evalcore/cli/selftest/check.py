"""One line of a selftest's output."""

from typing import NamedTuple


class Check(NamedTuple):
    subject: str
    text: str
    passed: bool | None = True  # None for a line that is only information
