"""Perplexity's Search API. Its answers are the `sonar` backend."""

from typing import Any
from urllib.parse import urlsplit

from evalcore import Backend, Fault, Hit, Http, Reply, Response, Variables

from .fields import field_at


class PerplexityAccount(Backend):
    """The key, host and errors that all of Perplexity's APIs share."""

    api_key_env: Variables = ("PERPLEXITY_API_KEY", "PERPLEXITY_API")

    host = "https://api.perplexity.ai"

    def fault(self, response: Response) -> Fault | None:
        if any(field_at(response.body, "error", name) == "insufficient_quota" for name in ("type", "code")):
            return Fault.CREDIT  # it comes as a 401
        return super().fault(response)


class Perplexity(PerplexityAccount):
    count_param = "max_results"

    async def search(self, query: str, count: int, http: Http) -> Reply:
        data = await http.post("/search", self.request(query=query, max_results=count))
        return Reply(hits=[hit(row) for row in data["results"]])

    async def fetch(self, url: str, objective: str, http: Http) -> Reply:
        """A search for the URL on its own host. The hit keeps its URL, as it may be another page."""
        body = {"query": url, "max_results": 1, "search_context_size": "high"}
        data = await http.post("/search", body | {"search_domain_filter": [urlsplit(url).hostname]})
        # Finding nothing is billed too, so it counts as an empty page.
        return Reply(hits=[hit(row) for row in data["results"]] or [Hit(url=url)])


def hit(row: Any) -> Hit:
    return Hit(url=row.get("url"), title=row.get("title"), text=row.get("snippet"))
