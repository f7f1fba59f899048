"""The calls' text, in `records/RUN-WORKER.text`: a compressed block for each call.

Unpacked, a block is one line of JSON with the fields that the call's row lacks, followed by the raw reply if
there is one. The reply, its hits and the shown text are in one Zstandard frame, so what they share is stored
once. A block may name earlier blocks as its *bases*, whose unpacked bytes are its frame's dictionary.
A chat's base is its trial's first chat, which has the same tools. So damage stays within a trial.

On disk, in little-endian order: the frame's size (4 bytes), the number of bases (1 byte), each base's
position (8 bytes), and the frame, which has its unpacked size and a checksum.
"""

import struct
from typing import BinaryIO, NamedTuple

import zstandard
from pydantic_core import from_json

from evalcore.records import Call
from evalcore.store.rows import FIELDS_IN_ROW, Row, as_json
from evalcore.text import encodable

MAX_BYTES = 128_000_000
"""Of an unpacked block. The longest reply that is accepted fits, with its hits and the shown text."""

_MAX_BASES = 16
_MAX_DEPTH = 2  # a base may have bases, but those may not
_MAX_RATIO = 100  # beyond the first MAX_BYTES, one reading may unpack to this many times what it read
_HEAD = struct.Struct("<IB")
_POSITION = struct.Struct("<Q")
_FIELDS_IN_TEXT = {*Call.model_fields} - {*FIELDS_IN_ROW, "raw"} | {"id"}

# The window spans a whole block, and long-distance matching finds the copies within a reply of megabytes.
_FOR_LARGE = zstandard.ZstdCompressionParameters(
    compression_level=3, window_log=27, enable_ldm=True, write_checksum=True
)
_SMALL_BYTES = 128_000  # a block of up to this size needs neither


def content_of(call: Call) -> bytes:
    """Its block, before it is packed."""
    line = as_json(call.model_dump(include=_FIELDS_IN_TEXT, exclude_defaults=True, warnings=False))
    if call.raw is None:
        return line
    # Escaping the reply once more would hide how much of it the hits repeat.
    return line + b"\n" + encodable(call.raw).encode()


class Block(NamedTuple):
    at: int
    content: bytes  # unpacked


class Packer:
    def __init__(self) -> None:
        self._for_small = zstandard.ZstdCompressor(level=2, write_checksum=True)
        self._for_large = zstandard.ZstdCompressor(compression_params=_FOR_LARGE)

    def pack(self, content: bytes, base: Block | None = None) -> bytes:
        if base:
            compressor = zstandard.ZstdCompressor(
                level=2, write_checksum=True, dict_data=_dictionary(base.content)
            )
            frame = compressor.compress(content)
            return _HEAD.pack(len(frame), 1) + _POSITION.pack(base.at) + frame
        compressor = self._for_small if len(content) <= _SMALL_BYTES else self._for_large
        frame = compressor.compress(content)
        return _HEAD.pack(len(frame), 0) + frame


class Unpacker:
    """One reading of some blocks, such as a trial's. It refuses more than an honest folder would hold."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._unpacked: dict[int, bytes] = {}
        self._allowance = MAX_BYTES

    def call(self, row: Row) -> Call:
        """The whole call that a row stands for. Raises `ValueError` if its text is damaged."""
        try:
            line, has_raw, raw = self._unpack(row.get("text_at", 0), depth=0).partition(b"\n")
        except (struct.error, zstandard.ZstdError, OverflowError) as error:
            raise ValueError("the block cannot be unpacked") from error
        text = from_json(line)
        if text["id"] != row["id"]:
            raise ValueError("the block is another call's")
        fields = {name: row[name] for name in FIELDS_IN_ROW if name in row} | text
        return Call.model_validate(fields | {"raw": raw.decode() if has_raw else None}, extra="ignore")

    def _unpack(self, at: int, depth: int) -> bytes:
        if at in self._unpacked:
            return self._unpacked[at]
        self._file.seek(at)
        frame_size, base_count = _HEAD.unpack(self._file.read(_HEAD.size))
        if depth > _MAX_DEPTH or base_count > _MAX_BASES or frame_size > MAX_BYTES:
            raise ValueError("the block's head is damaged")
        positions = [_POSITION.unpack(self._file.read(_POSITION.size))[0] for _ in range(base_count)]
        frame = self._file.read(frame_size)

        size = zstandard.frame_content_size(frame)
        allowance = self._allowance + _MAX_RATIO * len(frame)
        if not 0 <= size <= min(MAX_BYTES, allowance):
            raise ValueError("the block is too large")
        self._allowance = allowance - size

        bases = [self._unpack(position, depth + 1) for position in positions]
        if sum(map(len, bases)) > MAX_BYTES:
            raise ValueError("the block's bases are too large")
        dictionary = _dictionary(b"".join(bases)) if bases else None
        self._unpacked[at] = zstandard.ZstdDecompressor(dict_data=dictionary).decompress(frame)
        return self._unpacked[at]


def _dictionary(content: bytes) -> zstandard.ZstdCompressionDict:
    return zstandard.ZstdCompressionDict(content, zstandard.DICT_TYPE_RAWCONTENT)
