"""Tavily: search, page extraction and answers.

A hit's date may be that of the page's last change.

Unconfirmed: that an answer costs no more than its search, and whether `chunks_per_source` affects the depth
`basic`.
"""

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

from .shared.countries import TAVILY_COUNTRIES
from .shared.fields import field_at

_OUT_OF_CREDIT = (432, 433)  # the plan's credits, and the pay-as-you-go ceiling
_FILTERS = FilterFields(
    include_domains=FilterField(
        field="include_domains", most=300, only_if={"include_domains_mode": (None, "restrict")}
    ),
    exclude_domains=FilterField(field="exclude_domains", most=150),
    since=FilterField(field="start_date", only_if={"time_range": (None,), "days": (None,)}),
    country=FilterField(
        field="country",
        values=TAVILY_COUNTRIES,
        only_if={"search_depth": (None, "basic", "advanced"), "topic": (None, "general")},
    ),
    language=FilterField(field="language", also={"filter_by_language": True}),  # or it is only a preference
    calls=("search", "answer"),
)


class Tavily(Backend):
    api_key_env: Variables = ("TAVILY_API_KEY",)
    fetch_params: dict[str, Any] = {}
    filter_fields: FilterFields = _FILTERS
    send_objective: bool = True  # with one, a fetch gives the page's best passages and not the page

    host = "https://api.tavily.com"
    count_param = "max_results"

    async def search(self, query: str, count: int, http: Http) -> Reply:
        data = await http.post("/search", self.request(query=query, max_results=count))
        return Reply(hits=_hits(data), credits=_credits(data))

    async def fetch(self, url: str, objective: str, http: Http) -> Reply:
        request: dict[str, Any] = {"urls": [url]}
        if self.send_objective and objective.strip():
            request["query"] = objective
        data = await http.post("/extract", request | self.fetch_params)
        failures = data.get("failed_results")
        if failures:
            raise CallError(Fault.PAGE, str(failures[0].get("error")))
        # Credits are left out, because Tavily rounds a single page's share down to 0.
        return Reply(hits=[_hit(row, "raw_content") for row in data["results"]])

    async def answer(self, question: str, http: Http) -> Reply:
        request = self.request(query=question)
        if not request.get("include_answer"):  # `params` may name a kind of answer, such as "advanced"
            request["include_answer"] = True
        data = await http.post("/search", request)
        return Reply(answer=data["answer"], hits=_hits(data), credits=_credits(data))

    def fault(self, response: Response) -> Fault | None:
        return Fault.CREDIT if response.status in _OUT_OF_CREDIT else super().fault(response)


def _hits(data: Any) -> list[Hit]:
    # An empty search may leave out `results`, but it still echoes the query.
    rows = (data.get("results") or []) if "query" in data else data["results"]
    return [_hit(row, "content") for row in rows]


def _hit(row: Any, text_field: str) -> Hit:
    return Hit(
        url=row.get("url"),
        title=row.get("title"),
        text=row.get(text_field),
        published=row.get("published_date"),
    )


def _credits(data: Any) -> Any:
    return field_at(data, "usage", "credits")
