"""Keeping Python's collector away from the many objects of a sweep, nearly all of which stay."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_garbage_collection() -> Iterator[None]:
    """For making many such objects. Collecting among them can take half of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # this makes them old without a search
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()


@contextmanager
def rare_garbage_collection() -> Iterator[None]:
    """For a run. A full collection over litellm's objects stalls the loop for longer than a search takes."""
    thresholds = gc.get_threshold()
    host_has_frozen = gc.get_freeze_count() > 0
    gc.freeze()
    gc.set_threshold(10_000, 20, 100)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        if not host_has_frozen:
            gc.unfreeze()
