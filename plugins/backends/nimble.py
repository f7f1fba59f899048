"""Nimble: search, page extraction and answers.

The presets' rate limits come from the headers of replies that other projects recorded. Those replies call the
richer depth `fast`, and have its longer text in `description`.

Unconfirmed: that the depth `standard` does the same, and the bodies of a 401 and a 403.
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

from .shared.fields import field_at

_FILTERS = FilterFields(
    include_domains=FilterField(field="include_domains", most=50),
    exclude_domains=FilterField(field="exclude_domains", most=50),
    since=FilterField(field="start_date", only_if={"time_range": (None,)}),
    country=FilterField(field="country"),
    language=FilterField(field="locale"),
    calls=("search", "answer"),
)


class Nimble(Backend):
    api_key_env: Variables = ("NIMBLE_API_KEY",)
    fetch_params: dict[str, Any] = {}
    filter_fields: FilterFields = _FILTERS

    host = "https://sdk.nimbleway.com"
    count_param = "max_results"

    async def search(self, query: str, count: int, http: Http) -> Reply:
        data = await http.post("/v2/search", self.request(query=query, max_results=count))
        return Reply(hits=[self._hit(row) for row in data["results"]])

    async def fetch(self, url: str, objective: str, http: Http) -> Reply:
        data = await http.post("/v2/extract", {"url": url, "formats": ["markdown"], **self.fetch_params})
        # A block page or an error page comes with Markdown too.
        outcome = data.get("status") or "success"
        page_status = data.get("status_code") or 200
        if outcome != "success":
            raise CallError(Fault.PAGE, f"the extraction ended as '{outcome}'")
        if not 200 <= page_status < 300:
            raise CallError(Fault.PAGE, f"the page answered {page_status:.0f}")
        return Reply(hits=[Hit(url=data.get("url") or url, text=data["data"].get("markdown"))])

    async def answer(self, question: str, http: Http) -> Reply:
        data = await http.post("/v2/search", self.request(query=question, max_results=8, include_answer=True))
        return Reply(answer=data["answer"], hits=[self._hit(row) for row in data.get("results") or []])

    def retry_after_s(self, response: Response) -> float | None:
        wait = field_at(response.body, "retry_after")
        return wait if isinstance(wait, int | float) else None

    def _hit(self, row: Any) -> Hit:
        # The coding board reads only `description`. Whoever pays for the full text gets that.
        content = row.get("content") if self.params.get("full_content") else None
        return Hit(
            url=row.get("url"),
            title=row.get("title"),
            text=content or row.get("description"),
            published=field_at(row, "additional_data", "publish_date"),
        )
