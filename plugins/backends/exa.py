"""Exa: search, page contents and answers.

The type `lite` is in beta, and rejects some fields.

Unconfirmed: the longest query, the reply when nothing is found, and whether `instant` still differs from
`lite`.
"""

import json
from typing import Any

from evalcore import (
    Backend,
    CallError,
    Fault,
    FilterField,
    FilterFields,
    Hit,
    Http,
    Reply,
    Response,
    Variables,
)

from .shared.fields import field_at, read_warnings

_FAULTS = {
    "PROHIBITED_CONTENT": Fault.REJECTED,  # these two are a 403 about one query, not about the API key
    "CONTENT_FILTER_ERROR": Fault.REJECTED,
    "X402_PAYMENT_REQUIRED": Fault.ACCESS,  # a 402 that means no API key arrived
}
# These come as a 400, a 403 or a 422, when no URL of a fetch could be read.
_ABOUT_THE_PAGE = ("ROBOTS_FILTER_FAILED", "FETCH_DOCUMENT_ERROR", "NO_CONTENT_FOUND", "INVALID_URLS")
_FILTERS = FilterFields(
    include_domains=FilterField(field="includeDomains"),
    exclude_domains=FilterField(field="excludeDomains"),
    since=FilterField(field="startPublishedDate", date_format="%Y-%m-%dT00:00:00.000Z"),
    country=FilterField(field="userLocation"),
    both_domain_lists=False,
)


class Exa(Backend):
    api_key_env: Variables = ("EXA_API_KEY",)
    fetch_params: dict[str, Any] = {}
    answer_params: dict[str, Any] = {}
    filter_fields: FilterFields = _FILTERS

    host = "https://api.exa.ai"
    count_param = "numResults"

    def headers(self, key: str) -> dict[str, str]:
        return {"x-api-key": key}

    async def search(self, query: str, count: int, http: Http) -> Reply:
        data = await http.post("/search", self.request(query=query, numResults=count))
        return _reply(data, [_hit(row) for row in data["results"]])

    async def fetch(self, url: str, objective: str, http: Http) -> Reply:
        data = await http.post("/contents", {"urls": [url], "text": True, **self.fetch_params})
        for status in data.get("statuses") or []:
            if status.get("status") == "error":
                raise CallError(Fault.PAGE, str(status.get("error")))
        pages = [_hit(row, row.get("text")) for row in data["results"]]
        return _reply(data, pages)

    async def answer(self, question: str, http: Http) -> Reply:
        data = await http.post("/answer", {"query": question, **self.answer_params})
        sources = [_hit(row) for row in data.get("citations") or []]
        answer = data["answer"]
        if isinstance(answer, dict):  # asked for with `outputSchema`
            answer = json.dumps(answer, ensure_ascii=False)
        return _reply(data, sources, answer)

    def fault(self, response: Response) -> Fault | None:
        tag = str(field_at(response.body, "tag"))
        if tag in _ABOUT_THE_PAGE:
            return Fault.PAGE if response.path == "/contents" else Fault.REJECTED
        return _FAULTS.get(tag) or super().fault(response)


def _hit(row: Any, page: Any = None) -> Hit:
    text = page or row.get("highlights") or row.get("summary") or row.get("text")
    return Hit(url=row.get("url"), title=row.get("title"), text=text, published=row.get("publishedDate"))


def _reply(data: Any, hits: list[Hit], answer: Any = "") -> Reply:
    return Reply(
        hits=hits,
        answer=answer,
        cost_usd=field_at(data, "costDollars", "total"),
        warnings=read_warnings(data.get("warnings"), data.get("notices")),
    )
