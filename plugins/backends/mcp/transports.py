"""The two ways to reach a server: a program's standard streams, and Streamable HTTP."""

import asyncio
import os
import re
import sys
import threading
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any

import httpx2

from evalcore import Response
from mcp import StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from .errors import shortened

_SUPERVISOR = Path(__file__).with_name("supervisor_script.py")
_NETWORK_VARIABLE = re.compile(
    r"(https?|all|no)_proxy|ssl_cert_(file|dir)|node_extra_ca_certs|npm_config_(registry|cache)",
    re.IGNORECASE,
)
_STDERR_LINES_KEPT = 5
_POLL_S = 0.01
_LARGEST_EVENT_BYTES = 64_000_000  # the client's own 1 MB would cut off replies that the core accepts

http_replies: ContextVar[list[Response]] = ContextVar("http_replies")
"""The replies to the present task's messages. The MCP client hides their statuses and headers."""


class _ErrorOutput:
    """The end of what a program prints as errors. It stays in memory, because it may hold an API key."""

    def __init__(self, descriptor: int) -> None:
        self._lines: deque[str] = deque(maxlen=_STDERR_LINES_KEPT)
        self._reader = threading.Thread(target=self._read, args=[descriptor], daemon=True)
        self._reader.start()

    async def last_words(self, wait_s: float) -> str:
        """Waits for the stream to end, since a program may print on after it has stopped replying."""
        give_up_at = monotonic() + wait_s
        while self._reader.is_alive() and monotonic() < give_up_at:
            await asyncio.sleep(_POLL_S)
        return " ".join(shortened(line, 200) for line in list(self._lines))

    def _read(self, descriptor: int) -> None:
        with os.fdopen(descriptor, encoding="utf-8", errors="replace") as lines:
            for line in lines:
                if line.strip():
                    self._lines.append(line)


@dataclass
class Program:
    command: list[str]
    env: dict[str, str]
    cwd: Path
    _stderr: _ErrorOutput | None = None  # of its latest start

    @property
    def address(self) -> str:
        return f"stdio:{' '.join(self.command)}"

    async def last_words(self, wait_s: float) -> str:
        return await self._stderr.last_words(wait_s) if self._stderr else ""

    @asynccontextmanager
    async def streams(self) -> AsyncIterator[Any]:
        command = self.command
        if os.name == "posix":  # on Windows, the client's job object does the supervisor's work
            command = [sys.executable, "-I", "-S", str(_SUPERVISOR), *command]
        inherited = {name: value for name, value in os.environ.items() if _NETWORK_VARIABLE.fullmatch(name)}
        server = StdioServerParameters(
            command=command[0], args=command[1:], env=inherited | self.env, cwd=self.cwd
        )
        read_end, write_end = os.pipe()
        self._stderr = _ErrorOutput(read_end)
        with os.fdopen(write_end, "w") as stderr:
            async with stdio_client(server, errlog=stderr) as streams:
                yield streams


@dataclass
class Hosted:
    address: str
    headers: dict[str, str]

    @asynccontextmanager
    async def streams(self) -> AsyncIterator[Any]:
        client = httpx2.AsyncClient(
            headers={"User-Agent": "evalcore", **self.headers},
            timeout=None,  # the core sets the deadline
            limits=httpx2.Limits(max_connections=None, keepalive_expiry=30),
            event_hooks={"response": [_note_reply]},
        )
        transport = streamable_http_client(
            self.address,
            http_client=client,
            max_sse_event_size=_LARGEST_EVENT_BYTES,
            keep_open_on_network_error=True,
        )
        async with client, transport as streams:
            yield streams


async def _note_reply(reply: httpx2.Response) -> None:
    if reply.request.method != "POST":  # the others listen for notices, or end the session
        return
    body = ""
    if reply.is_error:
        await reply.aread()
        body = reply.text
    http_replies.get([]).append(Response(reply.status_code, reply.headers, body))
