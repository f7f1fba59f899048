"""The HTTP server, which an agent reaches at its own address or through the proxy, and MCP on it."""

import asyncio
from collections.abc import AsyncIterator, Mapping, MutableMapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from functools import partial
from itertools import takewhile
from typing import Any, NamedTuple

from aiohttp import web
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic_core import to_json

from evalcore.calls.http import MAX_REPLY_BYTES, Connections, parse_json
from evalcore.contracts.options import lookup
from evalcore.gateway import model_routes
from evalcore.gateway.environment import BASE_PATHS
from evalcore.gateway.hosts import Hosts, provider_named
from evalcore.gateway.proxy import Proxy
from evalcore.gateway.routes import AgentReply, AgentRequest, BadRequest, Route, error_reply, routes
from evalcore.gateway.trial import HOST, Address, Requester, ServedTrial, ToolResult, TrialOver

# In the paths that the SDKs have. Any other word in a path could be a private question.
_KNOWN_WORDS = (
    "answer anthropic audio batches chat completions contents cost crawl embeddings exa extract fetch files "
    "findSimilar images map messages models openai research responses search tavily v1"
)
_WRONG_TOKEN = "This token is wrong, or its trial is over. Take the address and API key from the environment."
_NO_TRIAL = "No trial is under way. An agent may search or call a model only while it answers a question."

_CALLER = "evalcore.caller"  # its name in the ASGI scope


class _Target(NamedTuple):
    """What a request is for, whichever way it came."""

    address: Address | None
    path: str  # which starts with the name of a vendor's format or of a provider, unless it is our own
    origin: str | None = None  # that the agent called, if it came through the proxy


class Gateway:
    def __init__(self, hosts: Hosts, environment: Mapping[str, str]) -> None:
        self._hosts = hosts
        self._addresses: dict[str, Address] = {}  # by token
        self._mcp = McpTools()
        self._routes = routes()
        self._connections = Connections()
        self._origin = ""
        self.proxy = Proxy(hosts, environment, self._addresses, self._protocol_for)

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        runner = web.ServerRunner(web.Server(self._handle_direct, access_log=None), shutdown_timeout=0.1)
        async with self._mcp.running(), self.proxy.listening():
            await runner.setup()
            try:
                await web.TCPSite(runner, HOST, 0, backlog=1024).start()
                _, port = runner.addresses[0]
                self._origin = f"http://{HOST}:{port}"
                yield
            finally:
                await runner.cleanup()
                await self._connections.close()

    def new_address(self) -> Address:
        return Address(self._origin, self._addresses)

    def _protocol_for(self, address: Address, host: str, port: int) -> asyncio.Protocol:
        origin = f"https://{host}" if port == 443 else f"https://{host}:{port}"

        async def handle(incoming: web.BaseRequest) -> web.Response:
            return await self._handle(
                incoming, _Target(address, self._hosts.served[host] + incoming.path, origin)
            )

        return web.Server(handle, access_log=None)()

    async def _handle_direct(self, incoming: web.BaseRequest) -> web.Response:
        token, _, path = incoming.path.lstrip("/").partition("/")
        return await self._handle(incoming, _Target(self._addresses.get(token), path))

    async def _handle(self, incoming: web.BaseRequest, target: _Target) -> web.Response:
        try:
            reply = await self._reply(incoming, target)
        except BadRequest as error:
            reply = error_reply(400, str(error))
        except TrialOver:  # the reason may name the vendor
            reply = error_reply(403, "This trial is over.")
        return web.Response(body=reply.body, status=reply.status, content_type=reply.content_type)

    async def _reply(self, incoming: web.BaseRequest, target: _Target) -> AgentReply:
        address = target.address
        if address is None:
            return error_reply(401, _WRONG_TOKEN)
        if incoming.headers.get("Upgrade", "").lower() == "websocket":  # at this, clients fall back at once
            return error_reply(426, "evalcore serves no WebSocket. Use HTTP.")
        trial = address.trial  # now, since the next one may have begun once the body has come
        data = await _body_of(incoming)
        method = incoming.method
        path = target.path.replace("//", "/").rstrip("/")  # from a base URL joined carelessly
        headers = {name.lower(): value for name, value in incoming.headers.items()}
        query = f"?{incoming.rel_url.raw_query_string}" if incoming.query_string else ""
        caller = Requester(lambda: incoming.transport is not None)

        if path == "mcp":
            if method != "POST":  # clients try this, for a stream of notifications
                return error_reply(405, "Use POST.")
            return await self._mcp.reply(trial, caller, _json_object(data), headers)

        route: Route | None = self._routes.get(path) if method == "POST" else None
        name = path.partition("/")[0]
        if provider := provider_named(name):
            provider, endpoint = model_routes.endpoint_in(provider, path.removeprefix(name), target.origin)
            headers = model_routes.own_headers(headers, address.token)
            if not (target.origin or name in BASE_PATHS):  # only its host says where another provider is
                endpoint = ""
            if model_routes.is_free(method, endpoint):
                return await model_routes.pass_on(
                    self._connections, provider, method, endpoint + query, headers, data
                )
            if api := model_routes.paid_api(method, endpoint):
                route = partial(model_routes.forward, api, provider)

        if trial is None:
            return error_reply(403, _NO_TRIAL)
        if refusal := self._hosts.refusals_by_variable().get(name):
            trial.episode.stop_agent(refusal)
            raise TrialOver
        if route is None:
            trial.warn(f"{_without_its_words(method, path)}, which is not served")
            return error_reply(404, "evalcore does not serve this route. See docs/reference/your-agent.md.")
        return await route(AgentRequest(trial, caller, _json_object(data), headers, query))


async def _body_of(incoming: web.BaseRequest) -> bytes:
    with suppress(ConnectionError):  # an agent may be ended in the middle of a request
        return await incoming.clone(client_max_size=MAX_REPLY_BYTES).read()
    return b""


def _json_object(data: bytes) -> dict[str, Any]:
    body = parse_json(data.decode(errors="replace"))
    if not isinstance(body, dict):
        raise BadRequest("The request must be a JSON object.")
    return body


def _without_its_words(method: str, path: str) -> str:
    """A request as the reports name it."""
    parts = path.split("/")
    known = list(takewhile(lambda part: part in _KNOWN_WORDS.split(), parts))
    rest = ["..."] if len(known) < len(parts) else []
    return f"{method} /{'/'.join(known + rest)}"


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

    async def reply(
        self, trial: ServedTrial | None, caller: Requester, body: dict[str, Any], headers: Mapping[str, str]
    ) -> AgentReply:
        """With no trial, as when a service starts, the tools can be listed and not called."""
        callers = trial.mcp_callers if trial else {}
        if body.get("method") == "tools/call":
            callers[str(body.get("id"))] = caller
        elif body.get("method") == "notifications/cancelled":  # a stateless server would drop it
            cancelled = callers.get(str(lookup(body, "params.requestId")))
            if cancelled:
                cancelled.has_given_up = True
        return await self._through_asgi(body, headers, {_CALLER: (trial, caller)})

    async def _through_asgi(
        self, body: dict[str, Any], headers: Mapping[str, str], state: dict[str, Any]
    ) -> AgentReply:
        encoded = [(name.encode(), value.encode(errors="replace")) for name, value in headers.items()]
        scope = {"type": "http", "method": "POST", "path": "/", "query_string": b"", "headers": encoded}
        unread = [{"type": "http.request", "body": to_json(body)}]
        sent: list[MutableMapping[str, Any]] = []

        async def receive() -> dict[str, Any]:
            return unread.pop() if unread else {"type": "http.disconnect"}

        async def send(message: MutableMapping[str, Any]) -> None:
            sent.append(message)

        await self._manager.handle_request(scope | state, receive, send)
        start, *parts = sent
        return AgentReply(b"".join(part.get("body", b"") for part in parts), start["status"])


async def _list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=_TOOLS)


async def _call_tool(
    context: ServerRequestContext[Any], params: types.CallToolRequestParams
) -> types.CallToolResult:
    assert context.request
    trial, caller = context.request.scope[_CALLER]
    if trial is None:
        return _text(f"Error: {_NO_TRIAL}", is_error=True)
    request = AgentRequest(trial, caller, params.arguments or {}, {})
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
