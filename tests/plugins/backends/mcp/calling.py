"""An MCP preset pointed at an emulator, and calls to it as the engine would make them."""

import asyncio
import functools
import os
from unittest.mock import patch

from evalcore import Backend, registry
from evalcore.calls.caller import Caller
from evalcore.calls.service import RunContext
from evalcore.calls.vendor import VendorQuery
from evalcore.config.presets import Presets
from evalcore.engine.plugins import opened
from evalcore.settings import Settings
from tests.emulators.mcp_servers import SERVERS


@functools.cache
def _presets():
    shipped = Presets()
    return {name: shipped.preset("vendor", name) for name in SERVERS}


def preset(name):
    return _presets()[name]


def build(name, **options):
    assert {"command", "base_url"} & set(options), "a preset's own command would run the vendor's real server"
    return registry.build(Backend, {**preset(name), "rps": None, **options}, "vendor")


def hosted(server, name=None, **options):
    return build(name or f"mcp_{server.backend}", **{"base_url": f"{server.url}/mcp", **options})


def program(server, **options):
    return build(f"mcp_{server.backend}", **{"command": server.command(), **options})


def search(text="widgets", **fields):
    return VendorQuery("search", text, **fields)


def ask(backend, *queries, retries=0):
    """The outcome of each query, over one connection. They are sent in turn, or at once if in a list."""

    async def calls():
        outcomes = []
        async with opened([backend]):
            for query in queries:
                together = query if isinstance(query, list) else [query]
                # A new caller each time, because a failure can stop the vendor.
                async with Caller(RunContext(Settings(retries=retries, backoff_s=0))) as caller:
                    outcomes += await asyncio.gather(*map(caller.vendor(backend).ask, together))
        return outcomes

    with patch.dict(os.environ, SSL_CERT_FILE="", SSL_CERT_DIR="."):  # loading the CA bundle is slow
        return asyncio.run(calls())
