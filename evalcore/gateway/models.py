"""The model APIs, passed through."""

from functools import partial

from evalcore.calls.forwarding import ModelRequest
from evalcore.calls.models.apis import MODEL_APIS
from evalcore.calls.models.apis.api import ModelApi, is_stream
from evalcore.errors import BudgetSpent
from evalcore.gateway.routes import AgentReply, AgentRequest, BadRequest, Route, error_reply

BASE_PATHS = {"openai": "openai/v1", "anthropic": "anthropic"}
"""By provider: what stands for its base URL, after a trial's address."""

_PASSED_HEADERS = (
    "anthropic-beta",
    "anthropic-version",
    "anthropic-workspace-id",
    "openai-beta",
    "openai-organization",
    "openai-project",
)


def model_routes() -> dict[str, Route]:
    return {BASE_PATHS[api.provider.name] + api.path: partial(_forward, api) for api in MODEL_APIS}


async def _forward(api: ModelApi, request: AgentRequest) -> AgentReply:
    trial = request.trial
    request.text("model")
    if request.body.get("background"):
        trial.warn("a model reply in the background, which could not be priced and was refused")
        raise BadRequest("evalcore cannot price a background response. Leave `background` out.")
    headers = {name: request.headers[name] for name in _PASSED_HEADERS if name in request.headers}
    model_request = ModelRequest(api, request.body, headers, request.query)
    if _uses_providers_search(model_request):
        trial.warn("the model provider's own web search, so some of what it read is not the vendor's")

    try:
        call = await trial.forward(request.caller, model_request)
    except BudgetSpent:
        trial.warn("more model calls than budget.turns allows, which were refused")
        return error_reply(400, "The budget for model calls is spent. Raise budget.turns to allow more.")
    text = call.raw or ""
    if call.fault:
        status = call.tries[-1].status or 400
    else:
        status = 200
        text = api.reply_to_return(request.body, text)
    content_type = "text/event-stream" if status == 200 and is_stream(text) else "application/json"
    return AgentReply(text.encode(), status, content_type)


def _uses_providers_search(request: ModelRequest) -> bool:
    has_tool = any(str(tool.get("type")).startswith(("web_search", "web_fetch")) for tool in request.tools)
    return has_tool or "web_search_options" in request.body
