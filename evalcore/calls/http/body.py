"""A reply's body, unpacked within a limit on its size. httpx would unpack any amount."""

import zlib

from evalcore.errors import CallError, Fault

MAX_REPLY_BYTES = 20_000_000

_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
_BARE_DEFLATE = -zlib.MAX_WBITS  # which some servers send as "deflate"
_MOST_ENCODINGS = 3


def check_size(size: int) -> None:
    if size > MAX_REPLY_BYTES:
        raise CallError(Fault.VENDOR, f"the reply is over {MAX_REPLY_BYTES:,} bytes")


def unpack(body: bytes, content_encoding: str) -> bytes:
    names = [name.strip().lower() for name in content_encoding.split(",")]
    layers = [name for name in names if name in ("gzip", "x-gzip", "deflate")]
    if len(layers) > _MOST_ENCODINGS:
        raise CallError(Fault.VENDOR, f"the reply is compressed {len(layers)} times")
    for _ in layers:
        body = _inflate(body)
        check_size(len(body))
    return body


def _inflate(body: bytes) -> bytes:
    for window in (_GZIP_OR_ZLIB, _BARE_DEFLATE):
        try:
            return zlib.decompressobj(window).decompress(body, MAX_REPLY_BYTES + 1)
        except zlib.error:
            continue
    raise CallError(Fault.VENDOR, "the reply's compression is broken")
