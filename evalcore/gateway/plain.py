"""evalcore's own routes, which the object that a Python function is handed calls."""

import math

from evalcore.gateway.routes import AgentReply, AgentRequest, BadRequest, Route, json_reply
from evalcore.gateway.trial import ToolResult


def plain_routes() -> dict[str, Route]:
    return {"search": _search, "fetch": _fetch, "cost": _cost}


async def _search(request: AgentRequest) -> AgentReply:
    filters = request.body.get("filters") or {}
    if not isinstance(filters, dict):
        raise BadRequest('"filters" must be an object.')
    query = request.text("query")
    return _reply(await request.trial.search(request.caller, query, request.count("count"), filters))


async def _fetch(request: AgentRequest) -> AgentReply:
    objective = str(request.body.get("objective") or "")
    return _reply(await request.trial.fetch(request.caller, request.text("url"), objective))


async def _cost(request: AgentRequest) -> AgentReply:
    usd = request.body.get("usd")
    if not isinstance(usd, int | float) or isinstance(usd, bool) or not 0 <= usd < math.inf:
        raise BadRequest("A cost must be a number of dollars, 0 or more.")
    request.trial.episode.report_model_cost(usd)
    return json_reply({})


def _reply(result: ToolResult) -> AgentReply:
    return json_reply({"text": result.text, "hits": [dict(hit) for hit in result.hits]})
