"""One run at a time in a folder. The system drops a lock when its process dies, so none goes stale."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from evalcore.errors import Refusal
from evalcore.store.paths import inside


@contextmanager
def locked(folder: Path, name: str = "run") -> Iterator[None]:
    lock = FileLock(inside(folder, ".locks", name), timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise Refusal(
            f"Another run is writing to {folder}. Wait for it to end, or choose another out=."
        ) from None
    try:
        yield
    finally:
        lock.release()


def check_no_workers(folder: Path) -> None:
    """Workers can outlive a run that was killed."""
    for path in inside(folder, ".locks").glob("worker-*"):
        with locked(folder, path.name):
            pass
