"""A sweep's folder: making it, holding it for one run, and the paths within it.

The folder may be someone else's, so no path in it may lead anywhere else.
"""

import itertools
import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from evalcore.contracts.options import expanded
from evalcore.errors import Refusal

OUTPUTS = Path("outputs")
_LONGEST_NAME = 50  # of up to 4 bytes a character, within the 255 of a file's name


def inside(folder: Path, *names: str) -> Path:
    """The path `folder/NAME/...`, which need not exist. Use it for all that is read or written in a folder.

    Each name must be a plain name, and must not stand for a link. If the last is a folder, nothing in it
    may be a link that leads out. `folder` itself is the user's own choice, and may be a link.
    """
    path = folder
    for name in names:
        if name in ("", ".", "..") or any(character in name for character in "/\\:\0"):
            raise Refusal(f"{folder} names the file {name!r}, which is not a plain name. Restore the folder.")
        path = path / name
        if os.path.islink(path):  # noqa: PTH114 (pathlib's raises if the name is too long)
            raise _link_refusal(path)
    if os.path.isdir(path):  # noqa: PTH112
        _check_contents(path, folder.resolve())
    elif os.path.exists(path) and not path.is_file():  # noqa: PTH110
        raise Refusal(f"{path} is a pipe or a device, and not a file. Remove it.")
    return path


def replace_file(path: Path, content: bytes | str | Iterable[str]) -> None:
    """Write bytes, a text or its parts, so that a crash leaves either the old one or the new one.

    A link in its place is replaced, and never written through.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.unlink(missing_ok=True)
    parts = [content] if isinstance(content, bytes | str) else content
    with partial.open("xb") as file:
        for part in parts:
            file.write(part.encode() if isinstance(part, str) else part)
    partial.replace(path)


def _check_contents(directory: Path, folder: Path) -> None:
    for path in directory.rglob("*"):
        # Slurm jobs leave links from one file in workers/ to another.
        if path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(folder):
            raise _link_refusal(path)


def _link_refusal(path: Path) -> Refusal:
    return Refusal(
        f"{path} is a link, and evalcore follows none in a sweep's folder. "
        "Remove it, or put a copy of what it leads to in its place."
    )


@contextmanager
def locked(folder: Path, name: str = "run") -> Iterator[None]:
    """The system drops a lock when its process dies, so none goes stale."""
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


def _check_no_workers(folder: Path) -> None:
    """Workers can outlive a run that was killed."""
    for path in inside(folder, ".locks").glob("worker-*"):
        with locked(folder, path.name):
            pass


def unused_folder(name: str | None = None) -> Path:
    """By the day and the sweep's name, or else the time. A name never leads into an earlier sweep."""
    words = "-".join(re.findall(r"\w+(?:\.\w+)*", (name or "")[:_LONGEST_NAME]))
    stem = f"{time.strftime('%Y-%m-%d')}-{words or time.strftime('%H%M%S')}"
    folder = OUTPUTS / stem
    numbers = itertools.count(2)
    while os.path.lexists(folder):
        folder = OUTPUTS / f"{stem}-{next(numbers)}"
    return folder


def create_folder(folder: Path, *, is_named_by_user: bool, name: str | None = None) -> Path:
    """Returns the folder that was made, which is another if a second run has just taken a dated name."""
    with refusing_write_errors(folder):
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            if is_named_by_user:
                raise Refusal(f"Another run has just started in {folder}. Choose another out=.") from None
            return create_folder(unused_folder(name), is_named_by_user=False, name=name)
    return folder


@contextmanager
def holding(folder: Path) -> Iterator[None]:
    with ExitStack() as stack:
        with refusing_write_errors(folder):
            stack.enter_context(locked(folder))
            _check_no_workers(folder)
        yield


@contextmanager
def refusing_write_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        fix = "Make room there, fix its permissions, or choose another out=."
        raise Refusal(f"Cannot write to {folder}: {error.strerror}. {fix}") from error


def next_run(folder: Path) -> int:
    """Files are numbered by run, so that "the last record" does not depend on any machine's clock."""
    runs = (path.name.partition("-")[0] for path in inside(folder, "records").glob("*"))
    return max((int(run) for run in runs if run.isdecimal()), default=0) + 1


def is_from_run(record_id: str, run: int) -> bool:
    return record_id.startswith(f"{run}-")


def cache_folder() -> Path:
    """The user's own, for what belongs in no sweep."""
    return expanded(os.environ.get("EVALCORE_CACHE") or user_cache_path("evalcore"))
