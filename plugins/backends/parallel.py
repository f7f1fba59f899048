"""Parallel: search and page extraction.

- `site:` moves from the query to `source_policy.include_domains`, as a lower-case host without scheme,
  `www.`, port or path. So `site:https://docs.example.com/v2 widget limit` searches docs.example.com for
  `widget limit`. If no words remain, the hosts are the query.
- An `include_domains` in `params` replaces those hosts. Under the filters, a query's `site:` narrows the
  allow-list and makes Parallel ignore the block-list.
- The whole query goes in `objective`. Its copy in `search_queries` is cut to `query_chars`; null sends it
  uncut, as the coding board does.
- A fetch with no objective may draw a harmless warning.

Unconfirmed: whether a longer query is cut or rejected, the most hits (20 or 40), and the reply when nothing
is found.
"""

import re
from typing import Any

from pydantic import PositiveInt

from evalcore import (
    Backend,
    CallError,
    Fault,
    FilterField,
    FilterFields,
    Filters,
    Hit,
    Http,
    Reply,
    Variables,
)

from .shared.fields import read_warnings

# A whole word, so `-site:`, `website:` and a URL that holds `site:` are left alone.
_SITE = re.compile(
    r"""\(? site: ["'“‘]* (?:[a-z]+://)? [*.]* (?:www\.)? (?P<host> \w (?:[\w.-]*\w)? ) .*""",
    re.IGNORECASE | re.VERBOSE,
)
_FILTERS = FilterFields(
    include_domains=FilterField(field="advanced_settings.source_policy.include_domains", most=200),
    exclude_domains=FilterField(field="advanced_settings.source_policy.exclude_domains", most=200),
    since=FilterField(field="advanced_settings.source_policy.after_date"),
    country=FilterField(field="advanced_settings.location"),
    both_domain_lists=False,  # beside an allow-list, a block-list is ignored without a word
)


class Parallel(Backend):
    api_key_env: Variables = ("PARALLEL_API_KEY",)
    fetch_params: dict[str, Any] = {}
    filter_fields: FilterFields = _FILTERS
    send_objective: bool = True
    query_chars: PositiveInt | None = 200  # Parallel's limit on a query; `objective` carries all of it

    host = "https://api.parallel.ai"
    count_param = "advanced_settings.max_results"

    def headers(self, key: str) -> dict[str, str]:
        return {"x-api-key": key}

    async def search(self, query: str, count: int, http: Http) -> Reply:
        text, hosts = _split_sites(query)
        settings: dict[str, Any] = {"max_results": count}
        if hosts:
            settings["source_policy"] = {"include_domains": hosts}
        body = self.request(
            objective=text,
            search_queries=[_shorten(text, self.query_chars)],
            advanced_settings=settings,
        )
        if hosts and self.call_filters.include_domains:
            body["advanced_settings"]["source_policy"]["include_domains"] = self._allowed(hosts)
        data = await http.post("/v1/search", body)
        hits = [_hit(row, row.get("excerpts")) for row in data["results"]]
        return Reply(hits=hits, warnings=read_warnings(data.get("warnings")))

    async def fetch(self, url: str, objective: str, http: Http) -> Reply:
        request: dict[str, Any] = {"urls": [url]}
        if self.send_objective and objective.strip():
            request["objective"] = objective
        data = await http.post("/v1/extract", request | self.fetch_params)
        if data.get("errors") and not data.get("results"):
            error = data["errors"][0]
            status = f" (HTTP {error['http_status_code']})" if error.get("http_status_code") else ""
            raise CallError(Fault.PAGE, f"{error.get('error_type')}{status}")
        pages = [_hit(row, _page(row)) for row in data["results"]]
        return Reply(hits=pages, warnings=read_warnings(data.get("warnings")))

    def _allowed(self, hosts: list[str]) -> list[str]:
        """A query's `site:` may narrow the filter's domains, and never leads outside them."""
        narrowed = self.call_filters.narrowed(Filters.model_construct(include_domains=tuple(hosts)))
        return list((narrowed or self.call_filters).include_domains)


def _split_sites(query: str) -> tuple[str, list[str]]:
    """The query without its `site:` operators, and the hosts that they name."""
    words = []
    hosts = []
    for word in query.split():
        site = _SITE.fullmatch(word)
        if site is None:
            words.append(word)
            continue
        host = site["host"].lower()
        if host not in hosts:
            hosts.append(host)
    return " ".join(words or hosts), hosts


def _shorten(text: str, limit: int | None) -> str:
    if limit is None or len(text) <= limit:
        return text
    whole_words, _, _ = text[: limit + 1].rpartition(" ")
    return whole_words or text[:limit]


def _page(row: Any) -> Any:
    if row.get("full_content"):
        return row["full_content"]
    excerpts = row.get("excerpts") or []
    return "\n\n".join(excerpt for excerpt in excerpts if excerpt)


def _hit(row: Any, text: Any) -> Hit:
    return Hit(url=row.get("url"), title=row.get("title"), text=text, published=row.get("publish_date"))
