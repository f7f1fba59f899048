"""What an agent can POST: evalcore's own routes, and Exa's and Tavily's formats.

Those formats are answered by whichever vendor the trial has. A reply holds nothing of that vendor's but its
hits: no cost, time, score or request id. A spent budget and a failed search come back as one result that says
so, since an SDK would raise on an error status.
"""

import asyncio
import math
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from pydantic_core import to_json

from evalcore.contracts.options import lookup
from evalcore.gateway.trial import Requester, ServedTrial, ToolResult
from evalcore.records import Hit

_NOTICE_URL = "about:blank"
_EXA_COUNT = 10  # what each gives when no count is asked for
_TAVILY_COUNT = 5
_TAVILY_SPANS = {"d": "1d", "w": "7d", "m": "30d", "y": "365d"}  # by the first letter of `time_range`

# Fields that are carried over, or that change no result.
_EXA_SEARCH = "query numResults includeDomains excludeDomains startPublishedDate userLocation contents"
_EXA_CONTENTS = "urls ids text highlights"
_TAVILY_SEARCH = (
    "query max_results include_domains exclude_domains start_date time_range days filter_by_language"
)
_TAVILY_EXTRACT = "urls query"
_HARMLESS = "api_key timeout include_usage include_favicon userIdentifier"


class BadRequest(Exception):
    """The agent's request cannot be read. The message is sent back to it."""


@dataclass(frozen=True)
class AgentRequest:
    trial: ServedTrial
    caller: Requester
    body: dict[str, Any]
    headers: Mapping[str, str]  # with names in small letters
    query: str = ""

    def text(self, name: str) -> str:
        value = self.body.get(name)
        if not isinstance(value, str) or not value.strip():
            raise BadRequest(f'"{name}" must be text that is not empty.')
        return value

    def texts(self, name: str) -> list[str]:
        """A field that is one text or several."""
        value = self.body.get(name) or []
        if isinstance(value, str):
            return [value]
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise BadRequest(f'"{name}" must be a list of texts.')
        return value

    def count(self, name: str) -> int | None:
        value = self.body.get(name)
        if value is not None and (type(value) is not int or value < 1):
            raise BadRequest(f'"{name}" must be a whole number above 0.')
        return value


@dataclass(frozen=True)
class AgentReply:
    body: bytes
    status: int = 200
    content_type: str = "application/json"


Route: TypeAlias = Callable[[AgentRequest], Awaitable[AgentReply]]


def json_reply(data: object, status: int = 200) -> AgentReply:
    return AgentReply(to_json(data), status)


def error_reply(status: int, message: str) -> AgentReply:
    """In a shape that the SDKs of OpenAI, Anthropic, Exa and Tavily all show."""
    error = {"type": "invalid_request_error", "message": message}
    return json_reply({"type": "error", "error": error, "detail": {"error": message}}, status)


def routes() -> dict[str, Route]:
    """By path. The first three are for the object that a Python function is handed."""
    return {
        "search": _search,
        "fetch": _fetch,
        "cost": _cost,
        "exa/search": _exa_search,
        "exa/contents": _exa_contents,
        "tavily/search": _tavily_search,
        "tavily/extract": _tavily_extract,
    }


async def _search(request: AgentRequest) -> AgentReply:
    filters = request.body.get("filters") or {}
    if not isinstance(filters, dict):
        raise BadRequest('"filters" must be an object.')
    query = request.text("query")
    return _plain_reply(await request.trial.search(request.caller, query, request.count("count"), filters))


async def _fetch(request: AgentRequest) -> AgentReply:
    objective = str(request.body.get("objective") or "")
    return _plain_reply(await request.trial.fetch(request.caller, request.text("url"), objective))


async def _cost(request: AgentRequest) -> AgentReply:
    usd = request.body.get("usd")
    if not isinstance(usd, int | float) or isinstance(usd, bool) or not 0 <= usd < math.inf:
        raise BadRequest("A cost must be a number of dollars, 0 or more.")
    request.trial.episode.report_model_cost(usd)
    return json_reply({})


def _plain_reply(result: ToolResult) -> AgentReply:
    return json_reply({"text": result.text, "hits": [dict(hit) for hit in result.hits]})


async def _exa_search(request: AgentRequest) -> AgentReply:
    body = request.body
    contents = body.get("contents")
    if not isinstance(contents, dict):
        contents = {}
    request.trial.note_options("exa", _others(body, _EXA_SEARCH))
    request.trial.warn_of_unsent("exa", _others(contents, _EXA_CONTENTS))
    location = body.get("userLocation")
    filters = {
        "include_domains": request.texts("includeDomains"),
        "exclude_domains": request.texts("excludeDomains"),
        "since": _date(body.get("startPublishedDate")),
        "country": location.get("country") if isinstance(location, dict) else location,
    }
    count = request.count("numResults") or min(_EXA_COUNT, request.trial.episode.budget.hits)
    result = await request.trial.search(request.caller, request.text("query"), count, filters)
    rows = [_exa_row(hit, contents) for hit in _hits_or_notice(result, _NOTICE_URL)]
    return json_reply({"requestId": "evalcore", "results": rows})


async def _exa_contents(request: AgentRequest) -> AgentReply:
    request.trial.warn_of_unsent("exa", _others(request.body, _EXA_CONTENTS))
    urls = request.texts("urls") or request.texts("ids")
    rows = []
    statuses: list[dict[str, Any]] = []
    for url, result in await _fetch_all(request, urls, lookup(request.body, "highlights.query")):
        if result.is_failure:
            error = {"tag": "CRAWL_UNKNOWN_ERROR", "httpStatusCode": None}
            statuses.append({"id": url, "status": "error", "source": "crawled", "error": error})
        else:
            statuses.append({"id": url, "status": "success", "source": "crawled"})
            rows += [_exa_row(hit, request.body) for hit in _hits_or_notice(result, url)]
    return json_reply({"requestId": "evalcore", "results": rows, "statuses": statuses})


def _exa_row(hit: Hit, contents: dict[str, Any]) -> dict[str, Any]:
    """The hit's one text stands for each kind of content that was asked for, and is `text` if none was."""
    row: dict[str, Any] = {"id": hit.url, "url": hit.url, "title": hit.title, "author": None}
    names_a_kind = any(contents.get(kind) is not None for kind in ("text", "highlights", "summary"))
    if _is_asked_for(contents.get("text")) or not names_a_kind:
        row["text"] = _cut(hit.text, lookup(contents, "text.maxCharacters"))
    if hit.published:
        row["publishedDate"] = f"{hit.published}T00:00:00.000Z"
    if _is_asked_for(contents.get("highlights")):
        row["highlights"] = [_cut(hit.text, lookup(contents, "highlights.maxCharacters"))]
        row["highlightScores"] = [1.0]
    if _is_asked_for(contents.get("summary")):
        row["summary"] = hit.text
    return row


async def _tavily_search(request: AgentRequest) -> AgentReply:
    body = request.body
    options = _others(body, _TAVILY_SEARCH)
    language = options.pop("language", None) if body.get("filter_by_language") else None  # or a preference
    request.trial.note_options("tavily", options)
    filters = {
        "include_domains": request.texts("include_domains"),
        "exclude_domains": request.texts("exclude_domains"),
        "since": _tavily_since(body),
        "language": language,
    }
    if body.get("include_domains_mode") == "prefer":  # as a filter, it would shut the other sites out
        del filters["include_domains"]
    query = request.text("query")
    count = request.count("max_results") or min(_TAVILY_COUNT, request.trial.episode.budget.hits)
    result = await request.trial.search(request.caller, query, count, filters)

    rows = []
    for position, hit in enumerate(_hits_or_notice(result, _NOTICE_URL)):
        score = round(0.99**position, 4)  # it keeps the order, and passes an agent's threshold
        raw_content = hit.text if body.get("include_raw_content") else None
        row = {"url": hit.url, "title": hit.title, "content": hit.text}
        if hit.published:
            row["published_date"] = str(hit.published)
        rows.append(row | {"score": score, "raw_content": raw_content})
    return _tavily_reply(query=query, answer=None, follow_up_questions=None, images=[], results=rows)


async def _tavily_extract(request: AgentRequest) -> AgentReply:
    request.trial.warn_of_unsent("tavily", _others(request.body, _TAVILY_EXTRACT))
    rows = []
    failures = []
    for url, result in await _fetch_all(request, request.texts("urls"), request.body.get("query")):
        if result.is_failure:
            failures.append({"url": url, "error": result.text})
            continue
        for hit in _hits_or_notice(result, url):
            rows.append({"url": url, "title": hit.title, "raw_content": hit.text, "images": []})
    return _tavily_reply(results=rows, failed_results=failures)


def _tavily_since(body: dict[str, Any]) -> str | None:
    if body.get("start_date"):
        return _date(body["start_date"])
    if body.get("time_range"):
        return _TAVILY_SPANS.get(str(body["time_range"])[0], str(body["time_range"]))
    if body.get("days") and body.get("topic") == "news":  # some clients send it with every search
        return f"{body['days']}d"
    return None


def _tavily_reply(**fields: object) -> AgentReply:
    return json_reply({**fields, "response_time": 0.0, "request_id": "evalcore"})


async def _fetch_all(
    request: AgentRequest, urls: list[str], objective: object
) -> list[tuple[str, ToolResult]]:
    if not urls:
        raise BadRequest('"urls" must hold at least one URL.')
    fetches = [request.trial.fetch(request.caller, url, str(objective or "")) for url in urls]
    return list(zip(urls, await asyncio.gather(*fetches), strict=True))


def _hits_or_notice(result: ToolResult, url: str) -> list[Hit]:
    if result.is_failure or result.is_over_budget:
        return [Hit(url=url, title=result.text, text=result.text)]
    return result.hits


def _others(fields: dict[str, Any], known: str) -> dict[str, Any]:
    names = f"{known} {_HARMLESS}".split()
    return {name: value for name, value in fields.items() if name not in names and _is_asked_for(value)}


def _is_asked_for(value: object) -> bool:
    return value is not None and value is not False and value not in ("", [])


def _date(timestamp: object) -> str | None:
    return str(timestamp).partition("T")[0] if timestamp else None


def _cut(text: str, chars: object) -> str:
    return text[:chars] if isinstance(chars, int) and chars > 0 else text
