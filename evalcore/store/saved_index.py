"""`.index`: what a reader made of a large folder's rows, so that the next one need not parse them again.

It is no part of the folder's format, and holds no result that the rows lack. It counts only for the very
files that it was made from. So one that came with a folder from elsewhere is never unpacked.
"""

from contextlib import suppress
from pathlib import Path

import msgspec
import zstandard

from evalcore.errors import Refusal
from evalcore.identity import digest
from evalcore.store.files import Bookmark
from evalcore.store.paths import inside, replace_file
from evalcore.store.row_index import SavedRows

MIN_CALLS = 10_000  # fewer are read from their rows in a tenth of a second

_NAME = ".index"


class SavedIndex(msgspec.Struct):
    bookmarks: dict[str, Bookmark]  # by the name of the records file
    rows: SavedRows


def records_stamp(folder: Path) -> bytes:
    """It changes when a records file is written to or copied, and when the code that reads them changes."""
    files = [*inside(folder, "records").glob("*"), *Path(__file__).parent.glob("*.py")]
    states = []
    for path in sorted(files):
        with suppress(OSError):  # a writer removed it, having written nothing
            stat = path.stat()
            states.append((path.name, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
    return digest(states).encode()


def read(folder: Path, stamp: bytes) -> SavedIndex | None:
    """None if there is none, or if it is outdated or damaged."""
    try:
        with inside(folder, _NAME).open("rb") as file:
            if file.read(len(stamp)) != stamp:
                return None
            return msgspec.msgpack.decode(zstandard.decompress(file.read()), type=SavedIndex)
    except (Refusal, OSError, zstandard.ZstdError, ValueError, RecursionError):
        return None


def write(folder: Path, stamp: bytes, index: SavedIndex) -> None:
    """A failure only costs the next reader some time. MessagePack has no room for a number over 64 bits."""
    compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
    with suppress(OSError, OverflowError, ValueError, RecursionError):
        replace_file(folder / _NAME, stamp + compressor.compress(msgspec.msgpack.encode(index)))
