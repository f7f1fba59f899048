"""Linkup: search, fetch and sourced answers.

Unconfirmed: the longest query, the most hits, the price of `pro` fetches, and whether a 429 says how long to
wait.
"""

from typing import Any

from evalcore import Backend, Fault, FilterField, FilterFields, Hit, Http, Refusal, Reply, Response, Variables

from .shared.fields import field_at

_NO_HITS = "SEARCH_QUERY_NO_RESULT"  # a 400
_OUT_OF_CREDIT = ("INSUFFICIENT_FUNDS_CREDITS", "EXCEED_BUDGET_LIMIT")  # a 429
_FILTERS = FilterFields(
    include_domains=FilterField(field="includeDomains", most=100),
    exclude_domains=FilterField(field="excludeDomains"),
    since=FilterField(field="fromDate"),
    calls=("search", "answer"),
)


class Linkup(Backend):
    api_key_env: Variables = ("LINKUP_API_KEY",)
    fetch_params: dict[str, Any] = {}
    filter_fields: FilterFields = _FILTERS

    host = "https://api.linkup.so"
    count_param = "maxResults"

    def open(self) -> None:
        if self.params.get("outputType", "searchResults") != "searchResults":
            raise Refusal(
                "Linkup's outputType follows the solver. Remove vendor.params.outputType, "
                "and use solver=direct for a sourced answer."
            )

    async def search(self, query: str, count: int, http: Http) -> Reply:
        request = self.request(q=query, outputType="searchResults", maxResults=count)
        data = await http.post("/v1/search", request)
        rows = [] if _code(data) == _NO_HITS else data["results"]
        return Reply(hits=[_hit(row, "content") for row in rows if row.get("type") != "image"])

    async def fetch(self, url: str, objective: str, http: Http) -> Reply:
        data = await http.post("/v1/fetch", {"url": url, "mode": "standard", **self.fetch_params})
        return Reply(hits=[Hit(url=url, text=data["markdown"])])

    async def answer(self, question: str, http: Http) -> Reply:
        data = await http.post("/v1/search", self.request(q=question) | {"outputType": "sourcedAnswer"})
        if _code(data) == _NO_HITS:
            return Reply(cost_usd=0)  # only a successful call is charged
        return Reply(answer=data["answer"], hits=[_hit(row, "snippet") for row in data.get("sources") or []])

    def fault(self, response: Response) -> Fault | None:
        code = _code(response.body)
        if code == _NO_HITS:
            return None
        if code in _OUT_OF_CREDIT:
            return Fault.CREDIT
        if code.startswith("FETCH_"):
            return Fault.PAGE
        if response.status == 402:  # it offers pay-per-call to a request whose API key did not arrive
            return Fault.ACCESS
        return super().fault(response)

    def chosen_url(self) -> str | None:
        url = super().chosen_url()
        if url is None:
            return None
        return url.rstrip("/").removesuffix("/v1")  # Linkup's SDK counts it as part of the base


def _code(body: Any) -> str:
    return str(field_at(body, "error", "code") or "")


def _hit(row: Any, text_field: str) -> Hit:
    return Hit(url=row.get("url"), title=row.get("name"), text=row.get(text_field))
