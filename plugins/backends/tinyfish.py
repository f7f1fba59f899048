"""TinyFish: search and fetch, each at the root of its own host.

Unconfirmed: the price of a fetch past the daily allowance.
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

from .shared.fields import comma_joined, field_at

_LONGEST_PURPOSE = 2000
_FILTERS = FilterFields(
    include_domains=FilterField(field="include_domains", join=","),
    exclude_domains=FilterField(field="exclude_domains", join=","),
    since=FilterField(
        field="after_date", only_if={"recency_minutes": (None,), "domain_type": (None, "web", "news")}
    ),
    country=FilterField(field="location"),
    language=FilterField(field="language"),
)


class TinyFish(Backend):
    api_key_env: Variables = ("TINYFISH_API_KEY", "TINYFISH_KEY")
    fetch_params: dict[str, Any] = {}
    filter_fields: FilterFields = _FILTERS

    host = "https://api.search.tinyfish.ai"

    def headers(self, key: str) -> dict[str, str]:
        return {"X-API-Key": key, "Accept": "application/json"}

    async def search(self, query: str, count: int, http: Http) -> Reply:
        fields = self.request(query=query)  # there is no field for the count
        data = await http.get("/", comma_joined(fields))
        return Reply(hits=[_hit(row) for row in data["results"]])

    async def fetch(self, url: str, objective: str, http: Http) -> Reply:
        request = {"urls": [url], "format": "markdown", **self.fetch_params}
        purpose = objective.strip()[:_LONGEST_PURPOSE]
        if purpose:
            request["purpose"] = purpose
        data = await http.post("/", request, host="https://api.fetch.tinyfish.ai")
        if not data["results"]:
            reasons = ", ".join(str(failure.get("error")) for failure in data.get("errors") or [])
            raise CallError(Fault.PAGE, reasons or "no page came back")
        row = data["results"][0]
        address = row.get("final_url") or row.get("url") or url
        page = Hit(
            url=address, title=row.get("title"), text=row.get("text"), published=row.get("published_date")
        )
        return Reply(hits=[page])

    def fault(self, response: Response) -> Fault | None:
        refused_upstream = field_at(response.body, "error", "code") == "FORBIDDEN"  # not a bad API key
        return Fault.REJECTED if refused_upstream else super().fault(response)


def _hit(row: Any) -> Hit:
    text = row.get("snippet") or row.get("description")
    return Hit(url=row.get("url"), title=row.get("title"), text=text, published=row.get("date"))
