"""The compressed blocks of a `.text` file, one for each call.

Unpacked, a block is a `CallText` as one line of JSON, followed by the raw reply if there is one. The reply,
its hits and the shown text are in one Zstandard frame, so what they share is stored once. A prompt shares
text with other calls, so a block may name earlier blocks as its *bases*. Their unpacked bytes, joined, are
its frame's dictionary.

On disk, in little-endian order: the frame's size (4 bytes), the number of bases (1 byte), each base's
position (8 bytes), and the frame, which has its unpacked size and a checksum.
"""

import struct
from collections.abc import Sequence
from typing import BinaryIO, NamedTuple

import msgspec
import zstandard
from msgspec.structs import replace

from evalcore.store.schema import CallText

MAX_BYTES = 128_000_000
"""Of an unpacked block. The longest reply that is accepted fits, with its hits and the shown text."""

MAX_BASES = 16
MAX_DEPTH = 2  # a base may have bases, but those may not

_HEAD = struct.Struct("<IB")
_POSITION = struct.Struct("<Q")
_MAX_RATIO = 100  # beyond the first MAX_BYTES, one reading may unpack to this many times what it read
# The window spans a whole block, and long-distance matching finds the copies within a reply of megabytes.
_SETTINGS = zstandard.ZstdCompressionParameters(
    compression_level=3, window_log=27, enable_ldm=True, write_checksum=True
)
_SMALL_BYTES = 128_000  # a block of up to this size needs neither, and packs twice as fast without them


class DamagedBlock(Exception):
    """The message says what is wrong with it."""


class Block(NamedTuple):
    at: int
    content: bytes  # unpacked


def to_content(text: CallText) -> bytes:
    line = msgspec.json.encode(replace(text, raw=None))
    if text.raw is None:
        return line
    # Escaping the reply once more would hide how much of it the hits repeat.
    return line + b"\n" + text.raw.encode()


def from_content(content: bytes) -> CallText:
    line, has_raw, raw = content.partition(b"\n")
    text = msgspec.json.decode(line, type=CallText)
    text.raw = raw.decode() if has_raw else None
    return text


class Packer:
    def __init__(self) -> None:
        self._for_small = zstandard.ZstdCompressor(level=2, write_checksum=True)
        self._for_large = zstandard.ZstdCompressor(compression_params=_SETTINGS)

    def pack(self, content: bytes, bases: Sequence[Block]) -> bytes:
        compressor = self._for_small if len(content) <= _SMALL_BYTES else self._for_large
        if bases:
            dictionary = _dictionary([base.content for base in bases])
            compressor = zstandard.ZstdCompressor(compression_params=_SETTINGS, dict_data=dictionary)
        frame = compressor.compress(content)
        positions = b"".join(_POSITION.pack(base.at) for base in bases)
        return _HEAD.pack(len(frame), len(bases)) + positions + frame


class Unpacker:
    """One reading of some blocks, such as a trial's. It refuses more than an honest folder would hold."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._unpacked: dict[int, bytes] = {}
        self._allowance = MAX_BYTES

    def unpack(self, at: int, depth: int = 0) -> bytes:
        if at not in self._unpacked:
            try:
                self._unpacked[at] = self._read(at, depth)
            except (struct.error, zstandard.ZstdError, OverflowError, ValueError, OSError) as error:
                raise DamagedBlock("is damaged") from error
        return self._unpacked[at]

    def _read(self, at: int, depth: int) -> bytes:
        self._file.seek(at)
        frame_size, base_count = _HEAD.unpack(self._file.read(_HEAD.size))
        if depth > MAX_DEPTH or base_count > MAX_BASES or frame_size > MAX_BYTES:
            raise DamagedBlock("is damaged")
        positions = [_POSITION.unpack(self._file.read(_POSITION.size))[0] for _ in range(base_count)]
        frame = self._file.read(frame_size)

        size = zstandard.frame_content_size(frame)
        self._allowance += _MAX_RATIO * len(frame) - size
        if size < 0:  # not stated
            raise DamagedBlock("is damaged")
        if size > MAX_BYTES or self._allowance < 0:
            raise DamagedBlock(f"would unpack to over {MAX_BYTES // 1_000_000} MB")

        bases = [self.unpack(position, depth + 1) for position in positions]
        if sum(len(base) for base in bases) > MAX_BYTES:
            raise DamagedBlock("is damaged")
        dictionary = _dictionary(bases) if bases else None
        return zstandard.ZstdDecompressor(dict_data=dictionary).decompress(frame)


def _dictionary(contents: Sequence[bytes]) -> zstandard.ZstdCompressionDict:
    return zstandard.ZstdCompressionDict(b"".join(contents), dict_type=zstandard.DICT_TYPE_RAWCONTENT)
