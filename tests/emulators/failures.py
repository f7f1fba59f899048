"""The rows of a vendor's error table. Each emulator lists its own in `ERRORS`."""

from typing import NamedTuple

from tests.emulators.server import Raw


class Failure(NamedTuple):
    name: str
    reply: Raw
    fault: str | None  # the `Fault` that it must become, or None if it only means "no hits"
    kind: str = "search"
    vendor: str = ""  # the preset to try it with, if not the backend's bare name
