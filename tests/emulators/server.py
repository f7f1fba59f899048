"""A loopback HTTP server that emulators subclass. All of them share one background event loop."""

import asyncio
import functools
import json
import threading
import time
from dataclasses import dataclass, field

from aiohttp import web

DROP = object()
"""A reply that closes the connection without a word."""


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: object
    json: object
    at: float = field(default_factory=time.monotonic)


@dataclass
class Raw:
    """A reply with any status. Text and bytes are sent as they are, and anything else as JSON."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)
    delay_s: float = 0


@functools.cache
def _loop():
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


class Emulator:
    """Override `handle`, which returns JSON, a `Raw` or `DROP`, and `env`.

    A test may set `sabotage` to a function of the request: what it returns, unless None, is the reply.
    """

    def __init__(self):
        self.requests = []
        self.sabotage = lambda request: None
        self.delay_s = 0

    def handle(self, request):
        raise NotImplementedError

    def env(self):
        """The variables that point evalcore here."""
        return {}

    def __enter__(self):
        asyncio.run_coroutine_threadsafe(self._start(), _loop()).result()
        return self

    def __exit__(self, *error):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), _loop()).result()

    async def _start(self):
        app = web.Application(client_max_size=1 << 30)
        app.router.add_route("*", "/{path:.*}", self._serve)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def _serve(self, incoming):
        data = await incoming.read()
        body = json.loads(data) if data and "json" in incoming.content_type else None
        request = Request(incoming.method, incoming.path, dict(incoming.query), incoming.headers, body)
        self.requests.append(request)
        reply = self.sabotage(request)
        if reply is None:
            reply = self.handle(request)
        if reply is DROP:
            incoming.transport.abort()
            return web.Response()
        if not isinstance(reply, Raw):
            reply = Raw(200, reply)
        await asyncio.sleep(self.delay_s + reply.delay_s)
        if isinstance(reply.body, str | bytes):
            return web.Response(status=reply.status, body=reply.body, headers=reply.headers)
        return web.json_response(reply.body, status=reply.status, headers=reply.headers)
