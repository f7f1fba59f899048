"""Exa's and Tavily's own formats, answered by whichever vendor the trial has.

A reply holds nothing of that vendor's but its hits: no cost, time, score or request id. A spent budget and
a failed search come back as one result that says so, since an SDK would raise on an error status.
"""

import asyncio
from collections.abc import Collection
from typing import Any

from evalcore.contracts.options import lookup
from evalcore.gateway.routes import AgentReply, AgentRequest, BadRequest, Route, json_reply
from evalcore.gateway.trial import ToolResult, field_name
from evalcore.records import Hit

_NOTICE_URL = "about:blank"
_EXA_COUNT = 10  # what each gives when no count is asked for
_TAVILY_COUNT = 5
_TAVILY_SPANS = {"d": "1d", "w": "7d", "m": "30d", "y": "365d"}  # by the first letter of `time_range`

# Fields that are carried over, or that change no result.
_EXA_SEARCH = "query numResults includeDomains excludeDomains startPublishedDate userLocation contents"
_EXA_CONTENTS = "urls ids text highlights"
_TAVILY_SEARCH = "query max_results include_domains exclude_domains start_date time_range days language"
_TAVILY_EXTRACT = "urls query"
_HARMLESS = "api_key timeout include_usage include_favicon userIdentifier"


def vendor_routes() -> dict[str, Route]:
    return {
        "exa/search": _exa_search,
        "exa/contents": _exa_contents,
        "tavily/search": _tavily_search,
        "tavily/extract": _tavily_extract,
    }


async def _exa_search(request: AgentRequest) -> AgentReply:
    body = request.body
    contents = body.get("contents")
    if not isinstance(contents, dict):
        contents = {}
    _warn_of_others(request, "Exa", body, _EXA_SEARCH.split())
    _warn_of_others(request, "Exa", contents, _EXA_CONTENTS.split())
    filters = {
        "include_domains": request.texts("includeDomains"),
        "exclude_domains": request.texts("excludeDomains"),
        "since": _date(body.get("startPublishedDate")),
        "country": body.get("userLocation"),
    }
    count = request.count("numResults") or min(_EXA_COUNT, request.trial.episode.budget.hits)
    result = await request.trial.search(request.caller, request.text("query"), count, filters)
    rows = [_exa_row(hit, contents) for hit in _hits_or_notice(result, _NOTICE_URL)]
    return json_reply({"requestId": "evalcore", "results": rows})


async def _exa_contents(request: AgentRequest) -> AgentReply:
    _warn_of_others(request, "Exa", request.body, _EXA_CONTENTS.split())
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
    """The hit's one text stands for each kind of content that was asked for."""
    row: dict[str, Any] = {"id": hit.url, "url": hit.url, "title": hit.title, "author": None}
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
    _warn_of_others(request, "Tavily", body, _TAVILY_SEARCH.split())
    filters = {
        "include_domains": request.texts("include_domains"),
        "exclude_domains": request.texts("exclude_domains"),
        "since": _tavily_since(body),
        "language": body.get("language"),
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
    _warn_of_others(request, "Tavily", request.body, _TAVILY_EXTRACT.split())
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
    if body.get("days"):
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


def _warn_of_others(request: AgentRequest, sdk: str, fields: dict[str, Any], known: Collection[str]) -> None:
    for name, value in fields.items():
        if name not in known and name not in _HARMLESS.split() and _is_asked_for(value):
            request.trial.warn(f"`{field_name(name)}` in {sdk}'s format, which no vendor was sent")


def _is_asked_for(value: object) -> bool:
    return value is not None and value is not False and value not in ("", [])


def _date(timestamp: object) -> str | None:
    return str(timestamp).partition("T")[0] if timestamp else None


def _cut(text: str, chars: object) -> str:
    return text[:chars] if isinstance(chars, int) and chars > 0 else text
