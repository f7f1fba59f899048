"""Brave: passages from LLM Context, or the plain web search."""

import html
import re
from typing import Any, Literal

from evalcore import Backend, Fault, Hit, Http, Reply, Response, Variables

from .shared.fields import field_at

# The status misleads: a bad key is a 422, and an empty account may be a 429.
_FAULTS = {
    "SUBSCRIPTION_TOKEN_INVALID": Fault.ACCESS,
    "OPTION_NOT_IN_PLAN": Fault.ACCESS,
    "QUOTA_LIMITED": Fault.CREDIT,
    "USAGE_LIMIT_EXCEEDED": Fault.CREDIT,
    "CREDIT_EXHAUSTED": Fault.CREDIT,
}


class Brave(Backend):
    api_key_env: Variables = ("BRAVE_SEARCH_API_KEY", "BRAVE_API_KEY")
    endpoint: Literal["llm_context", "web"] = "llm_context"

    host = "https://api.search.brave.com/res/v1"

    def headers(self, key: str) -> dict[str, str]:
        return {"X-Subscription-Token": key, "Accept": "application/json"}

    def count(self, budgeted: int) -> int:
        name, most = ("count", 20) if self.endpoint == "web" else ("maximum_number_of_urls", 50)
        own = self.params.get(name)
        return own if isinstance(own, int) else min(budgeted, most)

    async def search(self, query: str, count: int, http: Http) -> Reply:
        search = self._web if self.endpoint == "web" else self._llm_context
        return Reply(hits=await search(query, count, http))

    async def _llm_context(self, query: str, count: int, http: Http) -> list[Hit]:
        request = self.request(
            q=query,
            count=count,
            maximum_number_of_urls=count,
            maximum_number_of_tokens=min(max(1024 * count, 2048), 8192),
        )
        rows = (await http.post("/llm/context", request))["grounding"].get("generic") or []
        return [Hit(url=row.get("url"), title=row.get("title"), text=row.get("snippets")) for row in rows]

    async def _web(self, query: str, count: int, http: Http) -> list[Hit]:
        data = await http.get("/web/search", self.request(q=query, count=count))
        if not data.get("web") and data["type"] == "search":  # with no hits, the section is left out
            return []
        return [_web_hit(row) for row in data["web"]["results"]]

    def fault(self, response: Response) -> Fault | None:
        meta, code = (str(field_at(response.body, "error", name)) for name in ("meta", "code"))
        if "x-subscription-token" in meta.lower():  # no key, reported as a bad parameter
            return Fault.ACCESS
        return _FAULTS.get(code) or super().fault(response)


def _web_hit(row: Any) -> Hit:
    passages = [row.get("description"), *(row.get("extra_snippets") or [])]
    return Hit(url=row.get("url"), title=_plain(row.get("title")), text="\n".join(map(_plain, passages)))


def _plain(text: str | None) -> str:
    return html.unescape(re.sub(r"</?strong>", "", text or ""))
