"""Firecrawl: search and scrape.

Unconfirmed: whether DNS and TLS failures of a page still come as a 500.
"""

import re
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

_ABOUT_THE_PAGE = (  # these come as a 500
    "SCRAPE_ALL_ENGINES_FAILED",
    "SCRAPE_DNS_RESOLUTION_ERROR",
    "SCRAPE_DOCUMENT_ANTIBOT_ERROR",
    "SCRAPE_DOCUMENT_PREFETCH_FAILED",
    "SCRAPE_PDF_ANTIBOT_ERROR",
    "SCRAPE_PDF_INSUFFICIENT_TIME_ERROR",
    "SCRAPE_PDF_PREFETCH_FAILED",
    "SCRAPE_RETRY_LIMIT",
    "SCRAPE_SITE_ERROR",
    "SCRAPE_SSL_ERROR",
    "SCRAPE_UNSUPPORTED_FILE_ERROR",
)
_WAIT = re.compile(r"retry after (\d+)s", re.IGNORECASE)
_FILTERS = FilterFields(
    include_domains=FilterField(field="includeDomains"),
    exclude_domains=FilterField(field="excludeDomains"),
    since=FilterField(
        field="tbs",
        format="cdr:1,cd_min:$value,cd_max:$today",
        date_format="%m/%d/%Y",
        only_if={"sources": (None, ["web"], [{"type": "web"}])},  # news ignores it
    ),
    country=FilterField(field="country"),
    both_domain_lists=False,
)


class Firecrawl(Backend):
    api_key_env: Variables = ("FIRECRAWL_API_KEY",)
    fetch_params: dict[str, Any] = {}
    filter_fields: FilterFields = _FILTERS

    host = "https://api.firecrawl.dev"
    count_param = "limit"

    async def search(self, query: str, count: int, http: Http) -> Reply:
        data = await http.post("/v2/search", self.request(query=query, limit=count))
        if data.get("success") is False:
            raise CallError(Fault.VENDOR, str(data.get("error")))
        web = data["data"].get("web") or []
        news = data["data"].get("news") or []
        rows = [*web, *news]
        return Reply(
            hits=[_hit(row) for row in rows],
            credits=data.get("creditsUsed"),
            warnings=read_warnings(data.get("warning")),
        )

    async def fetch(self, url: str, objective: str, http: Http) -> Reply:
        data = await http.post("/v2/scrape", {"url": url, "formats": ["markdown"], **self.fetch_params})
        if data.get("success") is False:
            raise CallError(Fault.PAGE, str(data.get("error")))
        metadata = data["data"].get("metadata") or {}
        credits = metadata.get("creditsUsed")
        status = metadata.get("statusCode") or 200
        if status >= 400:  # an error page is a success, and is billed
            raise CallError(Fault.PAGE, f"the page answered {status}", cost_usd=self._scrape_cost(credits))
        address = metadata.get("url") or metadata.get("sourceURL") or url  # `url` is where a redirect led
        page = Hit(
            url=address,
            title=metadata.get("title"),
            text=data["data"].get("markdown"),
            published=metadata.get("publishedTime"),
        )
        warnings = read_warnings(data.get("warning"), data["data"].get("warning"))
        return Reply(hits=[page], credits=credits, warnings=warnings)

    def fault(self, response: Response) -> Fault | None:
        body = response.body if isinstance(response.body, dict) else {}
        if body.get("code") == "SCRAPE_TIMEOUT":
            return Fault.TIMEOUT
        unsupported_site = response.status == 403 and "success" in body  # Firecrawl's own, not a gateway's
        if response.path == "/v2/scrape" and (unsupported_site or body.get("code") in _ABOUT_THE_PAGE):
            return Fault.PAGE
        return super().fault(response)

    def retry_after_s(self, response: Response) -> float | None:
        wait_s = field_at(response.body, "details", "retryAfterSeconds")
        if isinstance(wait_s, int | float):
            return wait_s
        stated = _WAIT.search(str(field_at(response.body, "error")))
        return float(stated[1]) if stated else None

    def _scrape_cost(self, credits: float | None) -> float | None:
        if credits is None or self.price.credit is None:
            return self.price.listed("fetch", self, 1)
        return credits * self.price.credit


def _hit(row: Any) -> Hit:
    text = row.get("description") or row.get("snippet") or row.get("markdown")
    return Hit(url=row.get("url"), title=row.get("title"), text=text, published=row.get("date"))
