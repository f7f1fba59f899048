"""The two ways to reach a server: a program's standard streams, and Streamable HTTP."""

import os
import re
import sys
import threading
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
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
_LARGEST_EVENT_BYTES = 64_000_000  # the client's own 1 MB would cut off replies that the core accepts

http_replies: ContextVar[list[Response]] = ContextVar("http_replies")
"""The replies to the present task's messages. The MCP client hides their statuses and headers."""


@dataclass
class Program:
    command: list[str]
    env: dict[str, str]
    cwd: Path
    _stderr: deque[str] = field(default_factory=lambda: deque(maxlen=_STDERR_LINES_KEPT))

    @property
    def address(self) -> str:
        return f"stdio:{' '.join(self.command)}"

    def last_words(self) -> str:
        """The end of its standard error, which stays in memory because it may hold an API key."""
        return " ".join(shortened(line, 200) for line in list(self._stderr))

    @asynccontextmanager
    async def streams(self) -> AsyncIterator[Any]:
        command = self.command
        if os.name == "posix":  # on Windows, the client's job object does the supervisor's work
            command = [sys.executable, "-I", "-S", str(_SUPERVISOR), *command]
        inherited = {name: value for name, value in os.environ.items() if _NETWORK_VARIABLE.fullmatch(name)}
        server = StdioServerParameters(
            command=command[0], args=command[1:], env=inherited | self.env, cwd=self.cwd
        )
        self._stderr.clear()
        read_end, write_end = os.pipe()
        reader = threading.Thread(target=self._read_stderr, args=[read_end], daemon=True)
        reader.start()
        try:
            with os.fdopen(write_end, "w") as stderr:
                async with stdio_client(server, errlog=stderr) as streams:
                    yield streams
        finally:
            reader.join(timeout=0.1)  # the server is gone, so only its last lines are left to read

    def _read_stderr(self, descriptor: int) -> None:
        with os.fdopen(descriptor, encoding="utf-8", errors="replace") as lines:
            for line in lines:
                if line.strip():
                    self._stderr.append(line)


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
