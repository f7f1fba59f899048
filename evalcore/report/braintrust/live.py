"""Tracing a sweep while it runs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from evalcore.settings import Settings


def check(settings: Settings, labels: Sequence[str]) -> None:
    """Before any spend: say that tracing is on, and refuse a bad key or baseline."""


@contextmanager
def tracing(folder: Path, settings: Settings) -> Iterator[None]:
    """Upload the folder's trials while the block runs, and what is left when it ends."""
    yield
