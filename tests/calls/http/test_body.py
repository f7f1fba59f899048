import gzip
import json
import tracemalloc
import zlib

import pytest

from evalcore import CallError
from evalcore.calls.http import unpack
from tests.emulators.market import ask, vendor
from tests.emulators.server import Raw

REPLY = json.dumps({"results": [{"url": "https://example.com"}]}).encode()


@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        ("identity", REPLY),
        ("gzip", gzip.compress(REPLY)),
        ("deflate", zlib.compress(REPLY)),
        ("deflate", zlib.compress(REPLY, wbits=-15)),
        ("gzip, GZIP", gzip.compress(gzip.compress(REPLY))),
    ],
    ids=["plain", "gzip", "zlib", "bare deflate", "gzip twice"],
)
def test_a_compressed_reply_is_read(exa, encoding, body):
    exa.sabotage = lambda request: Raw(200, body, {"Content-Encoding": encoding})
    assert ask(vendor("exa"), "search", "q").value.hits[0].url == "https://example.com"


def test_a_reply_that_is_gzipped_twice_is_refused_before_it_is_unpacked(exa):
    packer = zlib.compressobj(1, wbits=31)
    once = b"".join(packer.compress(bytes(1_000_000)) for _ in range(300)) + packer.flush()
    exa.sabotage = lambda request: Raw(200, gzip.compress(once), {"Content-Encoding": "gzip, gzip"})
    backend = vendor("exa")
    tracemalloc.start()
    try:
        outcome = ask(backend, "search", "q")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (outcome.error.fault, str(outcome.error)) == ("vendor", "the reply is over 20,000,000 bytes")
    assert peak < 150_000_000


def test_broken_compression_is_the_vendors_fault():
    with pytest.raises(CallError, match="compression is broken"):
        unpack(b"\xff not gzip", "gzip")
