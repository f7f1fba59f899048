"""A folder from someone else could send any API key or file to any address, or run any command.

So what it names is shown to the user first, unless the presets here name it too or their own run stored it.
"""

import logging
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from platformdirs import user_cache_path

from evalcore.config.expand import Draft
from evalcore.config.presets import Presets
from evalcore.contracts.options import expanded
from evalcore.errors import Refusal
from evalcore.identity import digest
from evalcore.plan.sensitive import StoredGroup, groups_of, sensitive_options
from evalcore.plan.stored_drafts import check_resumable
from evalcore.store.manifest import Manifest, read_manifest
from evalcore.text import printable

_READ_FROM_THE_WORKING_FOLDER = ("conf", "plugins", ".env", ".env.local")

log = logging.getLogger("evalcore")


def check_trust(folder: Path, presets: Presets, *, trusted: bool, own_drafts: Sequence[Draft] = ()) -> None:
    """Return only if the folder's config may be used. What `own_drafts` name counts as the user's own."""
    manifest = read_manifest(folder)
    check_resumable(manifest, folder)
    lines = _unknown_names(folder, manifest, presets, own_drafts)
    if not lines:
        return
    heading = f"{folder} was not stored by a run of yours here, and names these, which your presets do not:"
    listing = "\n".join([heading, *(f"  {line}" for line in lines)])
    risk = "evalcore would read those variables and files, run those commands, and call those addresses."
    if trusted:
        log.warning("%s\nGoing on, because of trust=true.", listing)
    elif _is_interactive():
        print(printable(f"{listing}\n{risk}\nTrust them? [y/N] "), end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise Refusal("Nothing was run. `evalcore report` and `show` read a folder without trusting it.")
    elif manifest.format == 1:  # scripts that resume such a folder were written before this check
        log.warning(
            "%s\nGoing on, since the folder has format 1. A later one would need trust=true.", listing
        )
    else:
        raise Refusal(f"{listing}\n{risk} If you trust them, add trust=true.")


def remember_as_own(folder: Path) -> None:
    """Note, outside the folder, that this user's run stored its present config."""
    manifest = read_manifest(folder)
    marks = [_mark(manifest, group) for group in groups_of(manifest)]
    marks += [_mark(manifest, name) for name in _own_files_in(folder)]
    record = _record(manifest)
    try:
        record.parent.mkdir(parents=True, exist_ok=True)
        new = sorted(set(marks) - _marks_in(record))
        with record.open("a", encoding="ascii") as file:
            file.writelines(f"{mark}\n" for mark in new)
    except OSError as error:
        log.warning(
            "Cannot note in %s that this sweep is yours (%s), so resuming it may need trust=true. "
            "Set EVALCORE_CACHE to another folder.",
            record.parent,
            error.strerror,
        )


def _unknown_names(folder: Path, manifest: Manifest, presets: Presets, drafts: Sequence[Draft]) -> list[str]:
    record = _record(manifest)
    own_files = _own_files_in(folder)
    # A .env that came with the folder could point EVALCORE_CACHE at a record that came with it too.
    may_be_forged = _is_within(record, folder) and any(name.startswith(".env") for name in own_files)
    marks = set() if may_be_forged else _marks_in(record)

    lines = [f"./{name}, which is inside it" for name in own_files if _mark(manifest, name) not in marks]
    vouching = None if lines else presets  # presets that came with the folder vouch for nothing
    for group in groups_of(manifest):
        if _mark(manifest, group) not in marks:
            lines += sensitive_options(group, vouching, drafts)
    return list(dict.fromkeys(lines))


def _own_files_in(folder: Path) -> list[str]:
    """What a run takes from the working folder, if that is the sweep's folder or lies within it."""
    if not _is_within(Path.cwd(), folder):
        return []
    return [name for name in _READ_FROM_THE_WORKING_FOLDER if Path(name).exists()]


def _is_within(path: Path, folder: Path) -> bool:
    return path.resolve().is_relative_to(folder.resolve())


def _mark(manifest: Manifest, stored: StoredGroup | str) -> str:
    """Covers a whole group, so that an address cannot be paired with another group's API key."""
    return digest(manifest.id, stored)


def _record(manifest: Manifest) -> Path:
    cache = expanded(os.environ.get("EVALCORE_CACHE") or user_cache_path("evalcore"))
    return cache / "own-sweeps" / digest(manifest.id)


def _marks_in(record: Path) -> set[str]:
    try:
        return set(record.read_text(encoding="ascii", errors="replace").split())
    except OSError:
        return set()


def _is_interactive() -> bool:
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stderr))
