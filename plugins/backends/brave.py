"""Brave: passages from LLM Context, or the plain web search.

A hit's date may be that of the page's last change.

Unconfirmed: the codes for no quota or credit, and LLM Context's reply when nothing is found.
"""

import html
import re
from typing import Any, Literal

from evalcore import Backend, Fault, FilterField, FilterFields, Hit, Http, Reply, Response, Variables

from .shared.countries import MARKETS
from .shared.fields import field_at

_MOST_WEB_HITS = 20
_MOST_CONTEXT_HITS = 50
_RESPELLED = "The query's spelling was changed. vendor.params.spellcheck=false turns that off."
# The status misleads: a bad API key is a 422, and an empty account may be a 429.
_FAULTS = {
    "SUBSCRIPTION_TOKEN_INVALID": Fault.ACCESS,
    "OPTION_NOT_IN_PLAN": Fault.ACCESS,
    "QUOTA_LIMITED": Fault.CREDIT,
    "USAGE_LIMIT_EXCEEDED": Fault.CREDIT,
    "CREDIT_EXHAUSTED": Fault.CREDIT,
}
_SAME_AS_ISO = """
    ar bg bn ca cs da de en es et eu fi fr gl gu he hi hr hu is it kn ko lt lv ml mr ms nb nl pa pl ro ru
    sk sl sr sv ta te th tr uk vi
"""
# Chinese and Portuguese are left out, as Brave makes one choose a variant.
_LANGUAGES = {code: code for code in _SAME_AS_ISO.split()} | {"ja": "jp"}
_FILTERS = FilterFields(
    # A Goggle is a rule on each line. A bare $discard drops whatever no other rule names.
    include_domains=FilterField(
        field="goggles", format="$$site=$value", join="\n", also={"goggles": "$discard"}
    ),
    exclude_domains=FilterField(field="goggles", format="$$discard,site=$value", join="\n"),
    since=FilterField(field="freshness", format="${value}to$today"),
    country=FilterField(field="country", values=MARKETS),
    language=FilterField(field="search_lang", values=_LANGUAGES),
)


class Brave(Backend):
    api_key_env: Variables = ("BRAVE_SEARCH_API_KEY", "BRAVE_API_KEY")
    endpoint: Literal["llm_context", "web"] = "llm_context"
    filter_fields: FilterFields = _FILTERS

    host = "https://api.search.brave.com/res/v1"

    def headers(self, key: str) -> dict[str, str]:
        return {"X-Subscription-Token": key, "Accept": "application/json"}

    def count(self, budgeted: int) -> int:
        if self.endpoint == "web":
            chosen = self.params.get("count")
            most = _MOST_WEB_HITS
        else:
            chosen = self.params.get("maximum_number_of_urls")
            most = _MOST_CONTEXT_HITS
        return chosen if isinstance(chosen, int) else min(budgeted, most)

    async def search(self, query: str, count: int, http: Http) -> Reply:
        if self.endpoint == "web":
            return await self._web(query, count, http)
        return await self._llm_context(query, count, http)

    async def _llm_context(self, query: str, count: int, http: Http) -> Reply:
        request = self.request(
            q=query,
            count=count,
            maximum_number_of_urls=count,
            maximum_number_of_tokens=min(max(1024 * count, 2048), 8192),
        )
        data = await http.post("/llm/context", request)
        rows = data["grounding"].get("generic") or []
        return Reply(hits=[_context_hit(row, data.get("sources")) for row in rows])

    async def _web(self, query: str, count: int, http: Http) -> Reply:
        data = await http.get("/web/search", self.request(q=query, count=count))
        found_nothing = not data.get("web") and data["type"] == "search"  # the section is then left out
        rows = [] if found_nothing else data["web"]["results"]
        warnings = (_RESPELLED,) if field_at(data, "query", "altered") else ()
        return Reply(hits=[_web_hit(row) for row in rows], warnings=warnings)

    def fault(self, response: Response) -> Fault | None:
        details = str(field_at(response.body, "error", "meta"))
        code = str(field_at(response.body, "error", "code"))
        if "x-subscription-token" in details.lower():  # no API key, reported as a bad parameter
            return Fault.ACCESS
        return _FAULTS.get(code) or super().fault(response)


def _context_hit(row: Any, sources: Any) -> Hit:
    spellings = field_at(sources, row.get("url"), "age")
    return Hit(url=row.get("url"), title=row.get("title"), text=row.get("snippets"), published=spellings)


def _web_hit(row: Any) -> Hit:
    passages = [row.get("description"), *(row.get("extra_snippets") or [])]
    text = "\n".join(_without_markup(passage) for passage in passages)
    published = row.get("page_age") or row.get("age")
    return Hit(url=row.get("url"), title=_without_markup(row.get("title")), text=text, published=published)


def _without_markup(text: str | None) -> str:
    return html.unescape(re.sub(r"</?strong>", "", text or ""))
