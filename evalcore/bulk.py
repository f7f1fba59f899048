"""Building many objects at once."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def in_bulk() -> Iterator[None]:
    """Pause the cycle collector. Rows and records hold no cycles, and looking takes a third of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if gc.get_count()[0] > 100_000 and not gc.get_freeze_count():
            gc.freeze()  # with the next line, this makes them old at once, and not in three slow passes
            gc.unfreeze()
        if was_on:
            gc.enable()
