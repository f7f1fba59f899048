"""One connection to a server, which is opened again whenever it is lost."""

import asyncio
import logging
import re
from contextlib import suppress
from time import monotonic
from typing import Any

import httpx2
from pydantic_core import to_json

from evalcore import CallError, Fault, Http, Response
from mcp import Client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

from .errors import shortened
from .transports import Hosted, Program, http_replies

# Shares of a call's deadline. A program that is this late is asked whether it still answers at all.
_CHECK_AFTER = 0.7
_CHECK_WITHIN = 0.2

_LAST_WORDS_WAIT_S = 2.0

_ABOUT_THE_SESSION = re.compile(r"session|not initiali[sz]ed", re.IGNORECASE)
_NEVER_CONNECTED = (httpx2.ConnectError, httpx2.ProxyError, httpx2.UnsupportedProtocol)

# These log URLs and a server's stray output, and are not redacted.
for _name in ("mcp.client", "client", "httpx2", "httpcore2"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)


class _ProgramEnded(Exception):
    def __init__(self, program: Program) -> None:
        self.program = program


class Connection:
    def __init__(self, server: Program | Hosted, start_timeout_s: float) -> None:
        self.server = server
        self.input_schemas: dict[str, dict[str, Any]] = {}  # by the tool's name
        self._start_timeout_s = start_timeout_s
        self._client: Client | None = None
        self._opening: asyncio.Future[CallError | None] | None = None  # shared by all who wait for it
        self._holder: asyncio.Task[None] | None = None
        self._release = asyncio.Event()

    async def ensure_open(self) -> None:
        if self._client:
            return
        if self._opening is None or self._opening.done():
            self._opening = asyncio.get_running_loop().create_future()
            self._holder = asyncio.create_task(self._hold(self._opening, earlier=self._holder))
        error = await asyncio.shield(self._opening)
        if error:
            raise CallError(error.fault, str(error))

    async def close(self) -> None:
        if self._holder is None:
            return
        if self._opening and not self._opening.done():
            self._holder.cancel()
        self._release.set()
        await asyncio.wait([self._holder])

    async def call(self, tool: str, arguments: dict[str, Any], http: Http, deadline_s: float) -> Any:
        """Gives the JSON of the tool's result, or of the protocol's error under `error`."""
        # A failure of the program that is raised after the deadline would count as the vendor's timeout.
        fail_by = monotonic() + (_CHECK_AFTER + _CHECK_WITHIN) * deadline_s
        try:
            return await http.exchange(
                "tools/call",
                self.server.address,
                {"name": tool, "arguments": arguments},
                lambda: self._send(tool, arguments, deadline_s),
            )
        except _ProgramEnded as ended:
            # This wait is ours, so it comes after the exchange, which is timed as the vendor's.
            last_words = await ended.program.last_words(min(_LAST_WORDS_WAIT_S, fail_by - monotonic()))
            raise CallError(Fault.NETWORK, f"the server's program ended: {last_words}") from ended

    async def _send(self, tool: str, arguments: dict[str, Any], deadline_s: float) -> Response:
        client = self._client
        if client is None:
            raise CallError(Fault.NETWORK, "the connection to the server was lost")
        replies: list[Response] = []
        http_replies.set(replies)
        calling = asyncio.create_task(client.call_tool(tool, arguments))
        try:
            if isinstance(self.server, Program):
                await self._watch(client, calling, deadline_s)
            result = await calling
            body = result.model_dump_json(by_alias=True, exclude_unset=True)
        except (ConnectionClosedError, SessionNotFoundError) as error:
            raise self._lost(client, error) from error
        except MCPError as error:
            if replies and _has_forgotten_the_session(replies[-1]):
                self._drop(client)
                raise CallError(Fault.NETWORK, "the server ended the session") from error
            if replies and replies[-1].status >= 300:
                return replies[-1]
            body = to_json({"error": {"code": error.code, "message": error.message}}).decode()
        except ValueError as error:
            raise CallError(Fault.VENDOR, "the reply is not the result of a tool") from error
        finally:
            calling.cancel()
        return Response(200, replies[-1].headers if replies else {}, body)

    async def _hold(
        self, opening: asyncio.Future[CallError | None], earlier: asyncio.Task[None] | None
    ) -> None:
        """A client must be closed by the task that opened it, so each has a task of its own."""
        replies: list[Response] = []
        http_replies.set(replies)
        try:
            if earlier:
                await asyncio.wait([earlier])
            self._release.clear()
            client = Client(self.server.streams(), validate_tool_results=False, cache=None)
            async with asyncio.timeout(self._start_timeout_s) as deadline, client:
                self.input_schemas = await _input_schemas(client)
                deadline.reschedule(None)
                self._client = client
                opening.set_result(None)
                await self._release.wait()
        except Exception as error:
            if not opening.done():
                opening.set_result(await self._not_opened(error, replies))
        finally:
            self._client = None
            if not opening.done():
                opening.set_result(CallError(Fault.NETWORK, "the connection was closed while it opened"))

    async def _watch(self, client: Client, calling: asyncio.Task[Any], deadline_s: float) -> None:
        """A frozen program is not a slow search, so it is found out before the call's deadline."""
        await asyncio.wait([calling], timeout=_CHECK_AFTER * deadline_s)
        if calling.done():
            return
        check = asyncio.create_task(_any_reply(client))
        try:
            done, _ = await asyncio.wait(
                [calling, check], timeout=_CHECK_WITHIN * deadline_s, return_when=asyncio.FIRST_COMPLETED
            )
        finally:
            check.cancel()
        if not done:
            self._drop(client)
            raise CallError(Fault.NETWORK, "the server's program has stopped answering")

    def _drop(self, client: Client) -> None:
        if self._client is client:  # and not one that has replaced it
            self._client = None
            self._release.set()

    def _lost(self, client: Client, error: MCPError) -> CallError | _ProgramEnded:
        if isinstance(self.server, Program):
            self._drop(client)
            return _ProgramEnded(self.server)
        if isinstance(error, SessionNotFoundError):
            self._drop(client)
            return CallError(Fault.NETWORK, "the server ended the session")
        if isinstance(error.__cause__, _NEVER_CONNECTED):
            return CallError(Fault.NETWORK, f"cannot connect to the server: {error.__cause__}")
        return CallError(Fault.VENDOR, f"the connection broke: {error.message}")

    async def _not_opened(self, error: BaseException, replies: list[Response]) -> CallError:
        """Whatever the cause, no search was made, so the fault is never one that counts as a miss."""
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, TimeoutError):
            cause = f"no reply within {self._start_timeout_s:g} s (`start_timeout_s`)"
        elif replies and replies[-1].status >= 400:
            cause = f"HTTP {replies[-1].status}: {shortened(replies[-1].body)}"
        else:
            cause = shortened(str(error.__cause__ or error)) or type(error).__name__
        if isinstance(self.server, Hosted):
            return CallError(Fault.NETWORK, f"{cause}. Check `base_url`, the API key and the network.")
        last_words = await self.server.last_words(_LAST_WORDS_WAIT_S) or "nothing"
        fix = "Check that `command` is installed and starts an MCP server."
        return CallError(Fault.NETWORK, f"{cause}. {fix} It printed: {last_words}")


def _has_forgotten_the_session(reply: Response) -> bool:
    """The protocol has a 404 for this, but many servers answer 400."""
    return reply.status == 400 and bool(_ABOUT_THE_SESSION.search(reply.body))


async def _input_schemas(client: Client) -> dict[str, dict[str, Any]]:
    schemas: dict[str, dict[str, Any]] = {}
    cursor = None
    while True:
        page = await client.list_tools(cursor=cursor)
        schemas |= {tool.name: tool.input_schema for tool in page.tools}
        cursor = page.next_cursor
        if not cursor:
            return schemas


async def _any_reply(client: Client) -> None:
    """Lists the tools, because not every version of the protocol has a ping."""
    with suppress(MCPError, ValueError):
        await client.list_tools()
