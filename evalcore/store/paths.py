"""Paths within a sweep's folder. The folder may be someone else's, so it must not lead anywhere else."""

import os
from collections.abc import Iterable
from pathlib import Path

from evalcore.errors import Refusal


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
