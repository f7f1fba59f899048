"""The HTTP server, and MCP on it. A trial's address holds its token, and works only while its agent runs."""

import secrets
from collections.abc import AsyncIterator, Iterator, MutableMapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from itertools import takewhile
from typing import Any

from aiohttp import web
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic_core import to_json

from evalcore.calls.http import MAX_REPLY_BYTES, parse_json
from evalcore.contracts.options import lookup
from evalcore.gateway.environment import Address
from evalcore.gateway.routes import AgentReply, AgentRequest, BadRequest, error_reply, routes
from evalcore.gateway.trial import Requester, ServedTrial, ToolResult, TrialOver

HOST = "127.0.0.1"

# In the paths that the SDKs have and that are not served.
_UNSERVED_WORDS = (
    "answer audio batches count_tokens crawl embeddings files findSimilar images map models research"
)
_WRONG_TOKEN = "This token is wrong, or its trial is over. Take the address and API key from the environment."

_REQUEST = "evalcore.request"  # its name in the ASGI scope


class Gateway:
    def __init__(self) -> None:
        self._mcp = McpTools()
        self._routes = {"mcp": self._mcp.route, **routes()}
        self._trials: dict[str, ServedTrial] = {}  # by token
        self._origin = ""

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        app = web.Application(client_max_size=MAX_REPLY_BYTES)
        app.router.add_route("*", "/{path:.*}", self._handle)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        async with self._mcp.running():
            await runner.setup()
            try:
                await web.TCPSite(runner, HOST, 0, backlog=1024).start()
                _, port = runner.addresses[0]
                self._origin = f"http://{HOST}:{port}"
                yield
            finally:
                await runner.cleanup()

    def new_address(self) -> Address:
        """It leads nowhere until a trial is served at it."""
        return Address(self._origin, token=f"trial-{secrets.token_hex(16)}")

    @contextmanager
    def serving(self, trial: ServedTrial, address: Address) -> Iterator[None]:
        self._trials[address.token] = trial
        try:
            yield
        finally:
            del self._trials[address.token]

    async def _handle(self, incoming: web.Request) -> web.Response:
        try:
            reply = await self._reply(incoming)
        except BadRequest as error:
            reply = error_reply(400, str(error))
        except TrialOver:  # the reason may name the vendor
            reply = error_reply(403, "This trial is over.")
        return web.Response(body=reply.body, status=reply.status, content_type=reply.content_type)

    async def _reply(self, incoming: web.Request) -> AgentReply:
        data = b""
        with suppress(ConnectionError):  # an agent may be ended in the middle of a request
            data = await incoming.read()
        token, _, path = incoming.path.strip("/").partition("/")
        trial = self._trials.get(token)
        if trial is None:
            return error_reply(401, _WRONG_TOKEN)

        path = path.replace("//", "/")  # from a base URL joined carelessly
        if path == "mcp" and incoming.method != "POST":  # clients try this, for a stream of notifications
            return error_reply(405, "Use POST.")
        if path not in self._routes or incoming.method != "POST":
            trial.warn(f"{self._without_its_words(incoming.method, path)}, which is not served")
            return error_reply(404, f"evalcore serves only POST at: {', '.join(self._routes)}.")
        if path != "mcp" and _has_another_api_key(incoming, token):
            trial.warn(f"/{path} with an API key that was not its token, which was refused")
            return error_reply(401, _WRONG_TOKEN)

        body = parse_json(data.decode(errors="replace"))
        if not isinstance(body, dict):
            raise BadRequest("The request must be a JSON object.")
        request = AgentRequest(
            trial,
            Requester(lambda: incoming.transport is not None),
            body,
            headers={name.lower(): value for name, value in incoming.headers.items()},
            query=f"?{incoming.query_string}" if incoming.query_string else "",
        )
        return await self._routes[path](request)

    def _without_its_words(self, method: str, path: str) -> str:
        """A request as the reports name it. The rest of a path could be a private question."""
        parts = path.split("/")
        words = {*_UNSERVED_WORDS.split(), *"/".join(self._routes).split("/")}
        known = list(takewhile(lambda part: part in words, parts))
        rest = ["..."] if len(known) < len(parts) else []
        return f"{method} /{'/'.join(known + rest)}"


def _has_another_api_key(incoming: web.Request, token: str) -> bool:
    headers = incoming.headers
    given = {headers.get("x-api-key", ""), headers.get("Authorization", "").removeprefix("Bearer").strip()}
    return any(given) and token not in given


def _tool(name: str, description: str, **arguments: str) -> types.Tool:
    """Each argument is text, and only the first is required."""
    properties = {each: {"type": "string", "description": text} for each, text in arguments.items()}
    schema = {"type": "object", "properties": properties, "required": [next(iter(arguments))]}
    return types.Tool(name=name, description=description, input_schema=schema)


_TOOLS = [
    _tool(
        "web_search",
        "Search the web. Returns pages, each with its URL, title and an excerpt.",
        query="What to search for.",
    ),
    _tool(
        "web_fetch",
        "Read one web page.",
        url="The page's URL.",
        objective="What you need from it, or empty for the whole page.",
    ),
]


class McpTools:
    """`web_search` and `web_fetch` over Streamable HTTP. One stateless server serves every trial."""

    def __init__(self) -> None:
        server: Server[Any] = Server("evalcore", on_list_tools=_list_tools, on_call_tool=_call_tool)
        self._manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)

    def running(self) -> AbstractAsyncContextManager[None]:
        return self._manager.run()

    async def route(self, request: AgentRequest) -> AgentReply:
        callers = request.trial.mcp_callers
        method = request.body.get("method")
        if method == "tools/call":
            callers[str(request.body.get("id"))] = request.caller
        elif method == "notifications/cancelled":  # a stateless server would drop it
            cancelled = callers.get(str(lookup(request.body, "params.requestId")))
            if cancelled:
                cancelled.has_given_up = True
        return await self._through_asgi(request)

    async def _through_asgi(self, request: AgentRequest) -> AgentReply:
        headers = [(name.encode(), value.encode(errors="replace")) for name, value in request.headers.items()]
        scope = {"type": "http", "method": "POST", "path": "/", "query_string": b"", "headers": headers}
        unread = [{"type": "http.request", "body": to_json(request.body)}]
        sent: list[MutableMapping[str, Any]] = []

        async def receive() -> dict[str, Any]:
            return unread.pop() if unread else {"type": "http.disconnect"}

        async def send(message: MutableMapping[str, Any]) -> None:
            sent.append(message)

        await self._manager.handle_request({**scope, _REQUEST: request}, receive, send)
        start, *parts = sent
        return AgentReply(b"".join(part.get("body", b"") for part in parts), start["status"])


async def _list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=_TOOLS)


async def _call_tool(
    context: ServerRequestContext[Any], params: types.CallToolRequestParams
) -> types.CallToolResult:
    assert context.request
    request = replace(context.request.scope[_REQUEST], body=params.arguments or {})
    try:
        result = await _run_tool(params.name, request)
    except BadRequest as error:
        return _text(f"Error: {error}", is_error=True)
    except TrialOver:
        return _text("Error: this trial is over.", is_error=True)
    # Some frameworks end the run on a flagged result, so a failed call is only told in words.
    return _text(result.text)


async def _run_tool(name: str, request: AgentRequest) -> ToolResult:
    if name == "web_search":
        return await request.trial.search(request.caller, request.text("query"))
    if name == "web_fetch":
        objective = str(request.body.get("objective") or "")
        return await request.trial.fetch(request.caller, request.text("url"), objective)
    raise BadRequest("there is no such tool. The tools are web_search and web_fetch.")


def _text(text: str, *, is_error: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=is_error)
