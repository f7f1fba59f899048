"""The HTTP server. A trial's address holds its token, and works only while its agent runs."""

import secrets
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from itertools import takewhile

from aiohttp import web

from evalcore.calls.http.body import MAX_REPLY_BYTES
from evalcore.calls.http.session import parse_json
from evalcore.gateway.environment import Address
from evalcore.gateway.mcp_tools import McpTools
from evalcore.gateway.models import model_routes
from evalcore.gateway.plain import plain_routes
from evalcore.gateway.routes import AgentReply, AgentRequest, BadRequest, error_reply
from evalcore.gateway.trial import Requester, ServedTrial, TrialOver
from evalcore.gateway.vendor_formats import vendor_routes

HOST = "127.0.0.1"

# In the paths that the SDKs have and that are not served.
_UNSERVED_WORDS = (
    "answer audio batches count_tokens crawl embeddings files findSimilar images map models research"
)
_WRONG_TOKEN = "This token is wrong, or its trial is over. Take the address and API key from the environment."


class Gateway:
    def __init__(self) -> None:
        self._mcp = McpTools()
        self._routes = {"mcp": self._mcp.route, **plain_routes(), **vendor_routes(), **model_routes()}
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
