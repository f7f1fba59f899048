"""Perplexity's Search API. Its answers are the `sonar` backend.

A fetch is a one-hit search, as on the coding board. It costs a search, and may return another page.

Unconfirmed: whether `search_context_size` still has an effect. If it has none, perplexity_low and
perplexity_high are the same search, so compare the lengths of their snippets on a first run.
"""

from urllib.parse import urlsplit

from evalcore import FilterFields, Hit, Http, Reply

from .shared.perplexity import SEARCH_FILTERS, PerplexityAccount, read_hit


class Perplexity(PerplexityAccount):
    filter_fields: FilterFields = SEARCH_FILTERS

    count_param = "max_results"

    async def search(self, query: str, count: int, http: Http) -> Reply:
        data = await http.post("/search", self.request(query=query, max_results=count))
        return Reply(hits=[read_hit(row) for row in data["results"]])

    async def fetch(self, url: str, objective: str, http: Http) -> Reply:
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
