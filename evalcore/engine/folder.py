"""Making a sweep's folder, and holding it so that no other run writes there."""

import itertools
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from evalcore.errors import Refusal
from evalcore.store.lock import check_no_workers, locked


def unused_folder() -> Path:
    stamp = time.strftime("%Y-%m-%d-%H%M%S")
    folder = Path("outputs", stamp)
    numbers = itertools.count(2)
    while folder.exists():
        folder = Path("outputs", f"{stamp}-{next(numbers)}")
    return folder


def create_folder(folder: Path, *, is_named_by_user: bool) -> Path:
    """Returns the folder that was made, which is another if a second run has just taken a dated name."""
    with refusing_write_errors(folder):
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            if is_named_by_user:
                raise Refusal(f"Another run has just started in {folder}. Choose another out=.") from None
            return create_folder(unused_folder(), is_named_by_user=False)
    return folder


@contextmanager
def holding(folder: Path) -> Iterator[None]:
    with ExitStack() as stack:
        with refusing_write_errors(folder):
            stack.enter_context(locked(folder))
            check_no_workers(folder)
        yield


@contextmanager
def refusing_write_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        fix = "Make room there, fix its permissions, or choose another out=."
        raise Refusal(f"Cannot write to {folder}: {error.strerror}. {fix}") from error
