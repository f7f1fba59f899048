"""Perplexity's Search and Context APIs. Its answers are the `sonar` backend.

Unconfirmed: whether `search_context_size` still has an effect. Also the Context API's price, and the names
of its reply's fields besides `status.type` and `markdown`.
"""

from typing import Literal
from urllib.parse import urlsplit

from evalcore import CallError, Fault, FilterFields, Hit, Http, Reply

from .shared.fields import field_at
from .shared.perplexity import SEARCH_FILTERS, PerplexityAccount, read_hit


class Perplexity(PerplexityAccount):
    fetch_by: Literal["context", "search"] = "search"
    filter_fields: FilterFields = SEARCH_FILTERS

    omitted_at_default = frozenset({"fetch_by"})
    count_param = "max_results"

    async def search(self, query: str, count: int, http: Http) -> Reply:
        data = await http.post("/search", self.request(query=query, max_results=count))
        return Reply(hits=[read_hit(row) for row in data["results"]])

    async def fetch(self, url: str, objective: str, http: Http) -> Reply:
        if self.fetch_by == "search":
            return await self._search_for(url, http)
        data = await http.post("/v1/context", {"urls": [url]})
        row = data["results"][0]
        if row["status"]["type"] != "ok":
            raise CallError(Fault.PAGE, str(row["status"]))
        title = field_at(row, "metadata", "title")
        return Reply(hits=[Hit(url=row.get("url") or url, title=title, text=row["markdown"])])

    async def _search_for(self, url: str, http: Http) -> Reply:
        """A search for the URL on its own host. The hit keeps its URL, as it may be another page."""
        request = {
            "query": url,
            "max_results": 1,
            "search_context_size": "high",
            "search_domain_filter": [urlsplit(url).hostname],
        }
        data = await http.post("/search", request)
        pages = [read_hit(row) for row in data["results"]]
        if not pages:  # finding nothing is billed too, so it counts as an empty page
            pages = [Hit(url=url)]
        return Reply(hits=pages)
