"""`web_search` and `web_fetch` over MCP's Streamable HTTP. One stateless server serves every trial."""

from collections.abc import MutableMapping
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic_core import to_json

from evalcore.contracts.options import lookup
from evalcore.gateway.routes import AgentReply, AgentRequest, BadRequest
from evalcore.gateway.trial import ToolResult, TrialOver

_REQUEST = "evalcore.request"  # its name in the ASGI scope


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
        result = await _run(params.name, request)
    except BadRequest as error:
        return _text(f"Error: {error}", is_error=True)
    except TrialOver:
        return _text("Error: this trial is over.", is_error=True)
    # Some frameworks end the run on a flagged result, so a failed call is only told in words.
    return _text(result.text)


async def _run(name: str, request: AgentRequest) -> ToolResult:
    if name == "web_search":
        return await request.trial.search(request.caller, request.text("query"))
    if name == "web_fetch":
        objective = str(request.body.get("objective") or "")
        return await request.trial.fetch(request.caller, request.text("url"), objective)
    raise BadRequest("there is no such tool. The tools are web_search and web_fetch.")


def _text(text: str, *, is_error: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=is_error)
