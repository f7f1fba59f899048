"""Keeping Python's collector away from the many objects of a sweep, nearly all of which stay."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_MANY_OBJECTS = 100_000
_NEVER = 2**30


@contextmanager
def without_garbage_collection() -> Iterator[None]:
    """For making many such objects. Collecting among them can take half of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        _make_many_old()
        if was_enabled:
            gc.enable()


@contextmanager
def rare_garbage_collection() -> Iterator[None]:
    """For a run. A full collection over litellm's objects stalls the loop for longer than a search takes."""
    thresholds = gc.get_threshold()
    _make_many_old()
    gc.set_threshold(10_000, 20, _NEVER)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def _make_many_old() -> None:
    """It takes no search, but puts off the next full collection. Done each time, it would leak."""
    since_collection, collections, _ = gc.get_count()
    young = since_collection + collections * gc.get_threshold()[0]
    if young > _MANY_OBJECTS and not gc.get_freeze_count():
        gc.freeze()
        gc.unfreeze()
