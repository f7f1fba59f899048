"""Serper: Google's results, and a scraper.

Unconfirmed: everything, as no official reference was found. Above all a fetch's credits, more than 10 hits,
and how an error page is reported.
"""

from typing import Any

from evalcore import Backend, Fault, FilterField, FilterFields, Hit, Http, Reply, Response, Variables

from .shared.fields import field_at

# Only the message tells these from a bad request or a broken server.
_FAULTS = {
    "not enough credits": Fault.CREDIT,
    "not allowed for free accounts": Fault.ACCESS,  # to score it would understate the paid product
    "scraping failed": Fault.PAGE,
}
# A hit needs a URL, and a box may name no page. The domain .invalid is reserved.
_NO_PAGE = "https://search.invalid/"
# Google reads 32 words of a query, operators included. `hl` sets only its interface's language.
_FILTERS = FilterFields(
    include_domains=FilterField(in_query=True, format="site:$value", join=" OR ", most=5),
    exclude_domains=FilterField(in_query=True, format="-site:$value", most=5),
    country=FilterField(field="gl", case="lower"),
)


class Serper(Backend):
    api_key_env: Variables = ("SERPER_API_KEY",)
    boxes: bool = False  # whether the answer box and the knowledge graph come first among the hits
    filter_fields: FilterFields = _FILTERS

    host = "https://google.serper.dev"
    count_param = "num"
    omitted_at_default = frozenset({"boxes"})

    def headers(self, key: str) -> dict[str, str]:
        return {"X-API-KEY": key}

    async def search(self, query: str, count: int, http: Http) -> Reply:
        data = await http.post("/search", self.request(q=query, num=count))
        # `organic` may be left out, but a reply that lacks `searchParameters` too is not a search's.
        rows = (data.get("organic") or []) if "searchParameters" in data else data["organic"]
        hits = [_organic_hit(row) for row in rows]
        if self.boxes:
            hits = _merged_by_url([*_box_hits(data), *hits])
        return Reply(hits=hits, credits=data.get("credits"))

    async def fetch(self, url: str, objective: str, http: Http) -> Reply:
        request = {"url": url, "includeMarkdown": True}
        data = await http.post("/", request, host="https://scrape.serper.dev")
        title = field_at(data, "metadata", "title")
        page = Hit(url=url, title=title, text=data.get("markdown") or data["text"])
        return Reply(hits=[page], credits=data.get("credits"))

    def fault(self, response: Response) -> Fault | None:
        message = str(field_at(response.body, "message")).lower()
        for phrase, fault in _FAULTS.items():
            if phrase in message:
                return fault
        return super().fault(response)


def _organic_hit(row: Any) -> Hit:
    return Hit(
        url=row.get("link"), title=row.get("title"), text=row.get("snippet"), published=row.get("date")
    )


def _box_hits(data: Any) -> list[Hit]:
    hits = []
    if isinstance(data.get("answerBox"), dict):
        hits.append(_answer_box(data["answerBox"]))
    if isinstance(data.get("knowledgeGraph"), dict):
        hits.append(_knowledge_graph(data["knowledgeGraph"]))
    return [hit for hit in hits if hit.text]


def _answer_box(box: dict[str, Any]) -> Hit:
    text = _lines(box.get("answer"), box.get("snippet"))
    url = box.get("link") or f"{_NO_PAGE}answer"
    return Hit(url=url, title=box.get("title"), text=text, published=box.get("date"))


def _knowledge_graph(graph: dict[str, Any]) -> Hit:
    attributes = graph.get("attributes") or {}
    facts = [f"{name}: {value}" for name, value in attributes.items()]
    url = graph.get("descriptionLink") or graph.get("website") or f"{_NO_PAGE}facts"
    text = _lines(graph.get("type"), graph.get("description"), *facts)
    return Hit(url=url, title=graph.get("title"), text=text)


def _merged_by_url(hits: list[Hit]) -> list[Hit]:
    """A box often quotes an organic result. Only a URL's first hit is kept, so it takes both texts."""
    merged: dict[str, Hit] = {}
    for hit in hits:
        first = merged.setdefault(hit.url, hit)
        if hit.text not in first.text:
            text = _lines(first.text, hit.text)
            first = first.model_copy(update={"title": first.title or hit.title, "text": text})
        merged[hit.url] = first.model_copy(update={"published": first.published or hit.published})
    return list(merged.values())


def _lines(*parts: object) -> str:
    return "\n".join(str(part) for part in parts if part not in (None, ""))
