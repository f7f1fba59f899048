"""An agent's requests to a model's provider. Those that cost money are its trial's, and the rest are free."""

import re
from collections.abc import Mapping
from dataclasses import replace

import httpx

from evalcore.calls.http import Connections, unpack
from evalcore.calls.model import ModelRequest
from evalcore.calls.models.apis import ANTHROPIC, MODEL_APIS, ModelApi, Provider, is_stream, objects
from evalcore.calls.models.client import TOOLS_NEED_RESPONSES
from evalcore.errors import BudgetSpent, CallError
from evalcore.gateway.routes import AgentReply, AgentRequest, BadRequest, error_reply
from evalcore.gateway.trial import TrialOver
from evalcore.secrets import redact

_ENDPOINT = re.compile(r"/(chat|embeddings|messages|models|moderations|responses)(/.*)?$")
_FREE = re.compile(
    r"GET (/v1)?/models(/\w[\w.:-]*)*"
    r"|GET /responses/\w[\w-]*(/input_items)?"
    r"|POST (/moderations|/responses/input_tokens|/v1/messages/count_tokens)"
)
_FREE_DEADLINE_S = 60

# Those of one connection, of the body's encoding, and of the agent's credentials.
_OUR_HEADERS = re.compile(
    r"accept.*|authorization|connection|content-.*|expect|host|keep-alive|proxy-.*|te|trailer"
    r"|transfer-encoding|upgrade|user-agent|(x-)?api-key"
)
_SEARCH_TOOL = re.compile(r"web_search|web_fetch|x_search|browser_search")
_SEARCHING_MODEL = re.compile(r"-search-(preview|api)|:online$|^perplexity/|^groq/compound")
_SEARCH_FIELDS = ("web_search_options", "search_parameters")


def endpoint_in(provider: Provider, path: str, origin: str | None) -> tuple[Provider, str]:
    """A path as it follows the provider's base URL. `origin` is the one that a proxied agent called."""
    endpoint = _ENDPOINT.search(path)
    if endpoint is None:
        return provider, ""
    base, rest = path[: endpoint.start()], endpoint[0]
    if provider.name == ANTHROPIC.name:  # its SDKs differ on whether /v1 is part of the base URL
        base, rest = base.removesuffix("/v1"), f"/v1{rest}"
    if origin:
        provider = replace(provider, usual_url=origin + base)
    return provider, rest


def paid_api(method: str, endpoint: str) -> ModelApi | None:
    return next((api for api in MODEL_APIS if (method, endpoint) == ("POST", api.path)), None)


def is_free(method: str, endpoint: str) -> bool:
    return bool(_FREE.fullmatch(f"{method} {endpoint}"))


def own_headers(headers: Mapping[str, str], token: str) -> dict[str, str]:
    """Those of the agent's that are passed on."""
    return {
        name: value
        for name, value in headers.items()
        if not _OUR_HEADERS.fullmatch(name) and token not in value and value.isascii()
    }


async def pass_on(
    connections: Connections, provider: Provider, method: str, path: str, headers: dict[str, str], body: bytes
) -> AgentReply:
    """A free request, which is tried once and not recorded."""
    try:
        headers = {**headers, "content-type": "application/json", **provider.credentials()}
        request = httpx.Request(method, provider.address(path), headers=headers, content=body)
        request.extensions["timeout"] = httpx.Timeout(_FREE_DEADLINE_S).as_dict()
        reply, packed = await connections.exchange(request)
        text = unpack(packed, reply.headers.get("content-encoding", "")).decode(errors="replace")
    except CallError as error:
        return error_reply(502, redact(str(error)))
    return AgentReply(redact(text).encode(), reply.status_code)


async def forward(api: ModelApi, provider: Provider, request: AgentRequest) -> AgentReply:
    trial = request.trial
    request.text("model")
    if request.body.get("background"):
        trial.warn("a model reply in the background, which could not be priced and was refused")
        raise BadRequest("evalcore cannot price a background response. Leave `background` out.")
    model_request = ModelRequest(api, provider, request.body, request.headers, request.query)
    if _uses_providers_search(model_request):
        trial.episode.stop_agent(
            "the agent turned on its model provider's own web search, so what it reads would not be the "
            "vendor's. Turn that off in the agent. To measure it as a vendor, use vendor=model_search"
        )
        raise TrialOver

    try:
        call = await trial.forward(request.caller, model_request)
    except BudgetSpent:
        trial.warn("more model calls than budget.turns allows, which were refused")
        return error_reply(400, "The budget for model calls is spent. Raise budget.turns to allow more.")
    text = call.raw or ""
    if call.fault and TOOLS_NEED_RESPONSES in call.error:
        return error_reply(400, call.error)
    if call.fault:
        return AgentReply(text.encode(), call.tries[-1].status or 400)
    text = api.reply_to_return(request.body, text)
    return AgentReply(text.encode(), 200, "text/event-stream" if is_stream(text) else "application/json")


def _uses_providers_search(request: ModelRequest) -> bool:
    body = request.body
    return (
        any(_SEARCH_TOOL.search(str(tool.get("type"))) for tool in request.tools)
        or any(body.get(name) not in (None, {"mode": "off"}) for name in _SEARCH_FIELDS)
        or any(plugin.get("id") == "web" for plugin in objects(body.get("plugins")))
        or bool(_SEARCHING_MODEL.search(body["model"]))
    )
