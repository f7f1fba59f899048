"""From a path to bytes, and from bytes to text."""

import codecs
import gzip
import io
import logging
import re
import zlib
from pathlib import Path

from evalcore.errors import Refusal, did_you_mean
from evalcore.inputs import limits

log = logging.getLogger("evalcore")

_GZIP = b"\x1f\x8b"
_SEPARATORS = b",;|\t\r\n[{"  # in any text format, about one of these comes with each value
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_NOT_TEXT = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
    b"PK\x03\x04": "a zip archive or an office document",
    _GZIP: "compressed with gzip twice",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    b"\xfd7zXZ": "compressed with xz",
    b"%PDF-": "a PDF",
    b"{\\rtf": "rich text",
    b"version https://git-lfs": "a Git LFS pointer, not the data",
}
# What other code pages look like when read as Windows-1252: whole words of accented letters, or a
# symbol or a capital in the middle of a word.
_NOT_WESTERN = re.compile(
    r"[\x80-\x9f]|[À-ÿ]{4}|\b[À-ÿ]{3}\b|[a-z][ŽŠŒŸ]|[^\W\d_][‚ƒ„†‡ˆ‰˜¡¢£¤¥§¨¯±³¹¿ÕÐ][a-z]"
)


def format_suffix(path: Path) -> str:
    """The suffix that names a file's format: `.csv` for `A.CSV`, and for `a.csv.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if it is gzipped."""
    data = _stored_bytes(path)
    return _gunzipped(data, path) if data.startswith(_GZIP) else data


def _gunzipped(packed: bytes, path: Path) -> bytes:
    try:
        _check_gzip_size(packed, path)
        return gzip.GzipFile(fileobj=io.BytesIO(packed)).read()
    except (OSError, EOFError, zlib.error):
        raise Refusal(f"{path} is a damaged or cut-off gzip file. Save or download it again.") from None


def _check_gzip_size(packed: bytes, path: Path) -> None:
    """It is measured a piece at a time, since the size that it states may be false."""
    size = 0
    values = 0
    with gzip.GzipFile(fileobj=io.BytesIO(packed)) as file:
        while piece := file.read(2**20):
            size += len(piece)
            values += len(piece) - len(piece.translate(None, delete=_SEPARATORS))
            limits.check_unpacked(size, len(packed), path)
            limits.check_values(values, len(packed), path)


def _stored_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > limits.MAX_BYTES:
            raise limits.too_large(path)
        with path.open("rb") as file:
            data = file.read(limits.MAX_BYTES + 1)  # a pipe has no size
    except FileNotFoundError:
        hint = did_you_mean(path.name, (file.name for file in path.parent.glob("*")))
        raise Refusal(f"There is no file {path}. {hint or 'Check the path.'}") from None
    except IsADirectoryError:
        raise Refusal(f"{path} is a folder. Name a file in it.") from None
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror}.") from None
    if len(data) > limits.MAX_BYTES:
        raise limits.too_large(path)
    return data


def read_text(path: Path) -> str:
    """A file's text, from UTF-8, UTF-16, UTF-32 or Windows-1252, with `\\n` for every line end."""
    return decode(read_bytes(path), path)


def decode(data: bytes, path: Path) -> str:
    for start, kind in _NOT_TEXT.items():
        if data.startswith(start):
            raise Refusal(f"{path} is {kind}. Save its content as plain text, such as CSV in UTF-8.")
    stated = _evident_encoding(data)
    try:
        text = data.decode(stated or "utf-8")
    except UnicodeDecodeError as error:
        text = "" if stated else _western(data)
        if not text:
            line = data[: error.start].count(b"\n") + 1
            raise Refusal(
                f"{path}, line {line} is not valid {(stated or 'utf-8').upper()}, and its encoding cannot be "
                "told. Save the file as UTF-8."
            ) from None
        log.warning("%s is not UTF-8, so it was read as Windows-1252.", path.name)
    # Some Windows tools double the carriage return, and DOS ended a file with Ctrl-Z.
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.lstrip("\ufeff").rstrip("\x00\x1a")


def _evident_encoding(data: bytes) -> str | None:
    for mark, name in _MARKS.items():
        if data.startswith(mark):
            return name
    head = data[:200]
    # In UTF-16, every other byte of Latin text is zero.
    even = head[::2].count(0)
    odd = head[1::2].count(0)
    if abs(even - odd) > len(head) / 4:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _western(data: bytes) -> str:
    """The text as Windows-1252, or nothing if it is likelier to be another code page or damaged UTF-8."""
    as_utf8 = data.decode("utf-8", errors="replace")
    broken = as_utf8.count("\ufffd")
    sound = len(as_utf8) - broken - len(as_utf8.encode("ascii", errors="ignore"))
    text = data.decode("cp1252", errors="replace")
    is_damaged_utf8 = sound * 20 > broken
    if is_damaged_utf8 or "\ufffd" in text or "\x00" in text or _NOT_WESTERN.search(text):
        return ""
    return text
