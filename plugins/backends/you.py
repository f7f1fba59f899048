"""You.com: search, page contents and answers.

Unconfirmed: whether search and fetch signal no credit with a 402, and the body of a 429.
"""

from typing import Any

from evalcore import Backend, FilterField, FilterFields, Hit, Http, Reply, Variables

from .shared.countries import MARKETS

# Chinese and Portuguese are left out, as You.com makes one choose a variant.
_LANGUAGES = """
    ar bg bn ca cs da de el en es et eu fi fr gl gu he hi hr hu is it ja kn ko lt lv ml mr ms nb nl pa pl
    ro ru sk sl sr sv ta te th tr uk vi
"""
_FILTERS = FilterFields(
    include_domains=FilterField(field="include_domains", most=500, only_if={"boost_domains": (None,)}),
    exclude_domains=FilterField(field="exclude_domains", most=500),
    since=FilterField(field="freshness", format="${value}to$today"),
    country=FilterField(field="country", values=MARKETS),
    language=FilterField(field="language", values={code: code.upper() for code in _LANGUAGES.split()}),
    both_domain_lists=False,
    calls=("search", "answer"),
)


class You(Backend):
    api_key_env: Variables = ("YDC_API_KEY", "YOU_API_KEY", "YOU_KEY", "YOU_API_KEY_AUTH")
    fetch_params: dict[str, Any] = {}
    answer_params: dict[str, Any] = {}
    filter_fields: FilterFields = _FILTERS

    host = "https://ydc-index.io"
    count_param = "count"

    def headers(self, key: str) -> dict[str, str]:
        return {"X-API-Key": key}

    async def search(self, query: str, count: int, http: Http) -> Reply:
        data = await http.post("/v1/search", self.request(query=query, count=count))
        # `results` may be left out, but a reply that lacks `metadata` too is not a search's.
        results = data.get("results") if "metadata" in data else data["results"]
        if not results:
            return Reply()
        web = results.get("web") or []
        news = results.get("news") or []
        return Reply(hits=[_hit(row) for row in [*web, *news]])

    async def fetch(self, url: str, objective: str, http: Http) -> Reply:
        request = {"urls": [url], "formats": ["markdown"], "crawl_timeout": 20, **self.fetch_params}
        rows = await http.post("/v1/contents", request)
        if rows == []:
            return Reply()
        requested = [row for row in rows if row.get("url") == url]
        row = requested[0] if requested else rows[-1]
        text = row.get("markdown") or row.get("html")
        return Reply(hits=[Hit(url=row.get("url") or url, title=row.get("title"), text=text)])

    async def answer(self, question: str, http: Http) -> Reply:
        request = {"query": question, **self.answer_params, **self.filter_fields.request(self.call_filters)}
        data = await http.post("/v1/answer", request, host="https://api.you.com")
        citations = data.get("citations") or []
        sources = [Hit(url=row.get("source"), text=row.get("excerpts")) for row in citations]
        return Reply(answer=data["answer"], hits=sources)


def _hit(row: Any) -> Hit:
    contents = row.get("contents") or {}
    extracted = contents.get("highlights") or contents.get("markdown")
    text = extracted or row.get("snippets") or row.get("description")
    return Hit(url=row.get("url"), title=row.get("title"), text=text, published=row.get("page_age"))
