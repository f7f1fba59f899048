"""Serper: Google's organic results, and a scraper."""

from evalcore import Backend, Fault, Hit, Http, Reply, Response, Variables

from .shared.fields import field_at

# Only the message tells these from a bad request or a broken server.
_FAULTS = {
    "not enough credits": Fault.CREDIT,
    "not allowed for free accounts": Fault.ACCESS,  # to score it would understate the paid product
    "scraping failed": Fault.PAGE,
}


class Serper(Backend):
    api_key_env: Variables = ("SERPER_API_KEY",)

    host = "https://google.serper.dev"
    count_param = "num"

    def headers(self, key: str) -> dict[str, str]:
        return {"X-API-KEY": key}

    async def search(self, query: str, count: int, http: Http) -> Reply:
        data = await http.post("/search", self.request(q=query, num=count))
        # `organic` may be left out, but a reply that lacks `searchParameters` too is not a search's.
        rows = (data.get("organic") or []) if "searchParameters" in data else data["organic"]
        hits = [Hit(url=row.get("link"), title=row.get("title"), text=row.get("snippet")) for row in rows]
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
