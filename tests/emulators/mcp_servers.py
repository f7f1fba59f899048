"""Vendors' MCP servers, over Streamable HTTP. `mcp_stdio.py` puts any of them on standard streams."""

import json
import sys
from html import escape
from pathlib import Path

from tests.emulators.server import Raw
from tests.emulators.vendor import VendorEmulator

DATE = "2026-01-31"


def said(*texts, error=False):
    return {"content": [{"type": "text", "text": text} for text in texts], "isError": error}


class McpEmulator(VendorEmulator):
    """Each tool is a method. A test may set `result` to a function of the arguments, to reply otherwise."""

    tools = {}  # the arguments of each

    def __init__(self):
        super().__init__()
        self.result = lambda arguments: None
        self.calls = []
        self.sessions = 0
        self.session = None
        self.streams = False  # whether replies are server-sent events

    def env(self):
        return {self.key_variable: self.key}

    def command(self):
        return [sys.executable, "-IS", str(Path(__file__).with_name("mcp_stdio.py")), self.url]

    def route(self, request):
        if self.key not in (request.headers.get("Authorization", "")[7:], request.query.get("apiKey")):
            return Raw(401, {"error": f"Bad key in {request.query}"})
        if request.method != "POST":
            return Raw(405)
        message = request.json
        if "id" not in message:
            return Raw(202)
        if request.headers.get("Mcp-Session-Id", self.session) != self.session:
            return Raw(404, "No such session")
        outcome = self._outcome(message["method"], message.get("params"))
        if not isinstance(outcome, dict):
            return outcome
        reply = {"jsonrpc": "2.0", "id": message["id"], **outcome}
        headers = {"Mcp-Session-Id": self.session} if self.session else {}
        if self.streams:
            event = f"event: message\ndata: {json.dumps(reply)}\n\n"
            return Raw(200, event, headers | {"Content-Type": "text/event-stream"})
        return Raw(200, reply, headers)

    def _outcome(self, method, params):
        if method == "initialize":
            self.sessions += 1
            self.session = f"session-{self.sessions}"
            about = {"name": self.backend, "version": "1"}
            return {
                "result": {
                    "protocolVersion": "2025-06-18",
                    "capabilities": {"tools": {}},
                    "serverInfo": about,
                }
            }
        if method == "tools/list":
            return {"result": {"tools": [self._listed(name) for name in self.tools]}}
        if method != "tools/call":
            return {"error": {"code": -32601, "message": "Method not found"}}
        self.calls.append(params["arguments"])
        result = self.result(params["arguments"]) or getattr(self, params["name"])(**params["arguments"])
        return {"result": result} if isinstance(result, dict) else result

    def _listed(self, name):
        properties = {argument: {} for argument in self.tools[name].split()}
        return {"name": name, "inputSchema": {"type": "object", "properties": properties}}


class ExaMcp(McpEmulator):
    backend = "exa"
    key_variable = "EXA_API_KEY"
    tools = {"web_search_exa": "query numResults", "web_fetch_exa": "urls maxCharacters"}

    def web_search_exa(self, query, numResults=10):
        hits = []
        for page in self.search(query)[:numResults]:
            labels = (
                f"Title: {page.title or 'N/A'}\nURL: {page.url}\nPublished: {DATE}T00:00:00.000Z\nAuthor: N/A"
            )
            hits.append(f"{labels}\nHighlights:\n{page.text}" if page.text else labels)
        return said("\n\n---\n\n".join(hits) or "No search results found. Please try a different query.")

    def web_fetch_exa(self, urls, maxCharacters=3000):
        page = self.fetch(urls[0])
        if not page:
            return said(f"Error fetching URL(s): {urls[0]}: CRAWL_NOT_FOUND", error=True)
        return said(f"# {page.title}\nURL: {page.url}\nAuthor: Ann\n\n{page.text[:maxCharacters]}")


class TavilyMcp(McpEmulator):
    backend = "tavily"
    key_variable = "TAVILY_API_KEY"
    tools = {
        "tavily_search": "query search_depth topic time_range start_date end_date max_results "
        "include_raw_content include_domains exclude_domains country",
        "tavily_extract": "urls extract_depth format query",
    }

    def tavily_search(self, query, max_results=5, **others):
        text = "Detailed Results:"
        for page in self.search(query)[:max_results]:
            content = "null" if page.text is None else page.text
            text += f"\n\nTitle: {page.title or 'null'}\nURL: {page.url}\nContent: {content}"
        return said(text)

    def tavily_extract(self, urls):
        text = "Detailed Results:"
        if page := self.fetch(urls[0]):
            text += f"\n\nTitle: {page.title}\nURL: {page.url}\nContent: undefined\nRaw Content: {page.text}"
        return said(text)


class BraveMcp(McpEmulator):
    backend = "brave"
    key_variable = "BRAVE_API_KEY"
    tools = {
        "brave_web_search": "query country search_lang count freshness text_decorations result_filter "
        "goggles",
        "brave_llm_context": "query country search_lang count maximum_number_of_urls goggles freshness "
        "enable_local",
    }

    def brave_web_search(self, query, count=10, **others):
        rows = [
            {"url": page.url, "title": escape(page.title or ""), "description": escape(page.text or "")}
            for page in self.search(query)[:count]
        ]
        if not rows:
            return said("No web results found", error=True)
        return said("Summarizer key: abc", *map(json.dumps, rows))

    def brave_llm_context(self, query, count=20, **others):
        pages = self.search(query)[:count]
        rows = [{"url": page.url, "title": page.title, "snippets": [page.text]} for page in pages]
        sources = {page.url: {"age": ["Saturday, January 31, 2026", DATE]} for page in pages}
        data = {"grounding": {"generic": rows, "map": []}, "sources": sources}
        return said(json.dumps(data)) | {"structuredContent": data}


class FirecrawlMcp(McpEmulator):
    backend = "firecrawl"
    key_variable = "FIRECRAWL_API_KEY"
    tools = {
        "firecrawl_search": "query limit tbs location includeDomains excludeDomains sources scrapeOptions",
        "firecrawl_scrape": "url formats",
    }

    def firecrawl_search(self, query, limit=5, **others):
        pages = self.search(query)[:limit]
        rows = [{"url": page.url, "title": page.title, "description": page.text} for page in pages]
        data = {"web": rows} if rows else {}
        return said(json.dumps({"success": True, "data": data, "creditsUsed": 2 if rows else 0}, indent=2))

    def firecrawl_scrape(self, url, formats):
        page = self.fetch(url)
        about = {"sourceURL": url, "statusCode": 404, "creditsUsed": 1}
        if page:
            about |= {"title": page.title, "statusCode": 200}
        return said(json.dumps({"markdown": page.text if page else "# Not found", "metadata": about}))


class PerplexityMcp(McpEmulator):
    backend = "perplexity"
    key_variable = "PERPLEXITY_API_KEY"
    tools = {
        "perplexity_search": "query max_results max_tokens_per_page country search_recency_filter "
        "search_domain_filter",
        "perplexity_ask": "messages",
    }

    def perplexity_search(self, query, max_results=10, **others):
        pages = self.search(query)[:max_results]
        text = f"Found {len(pages)} search results:\n\n"
        for rank, page in enumerate(pages, 1):
            text += f"{rank}. **{page.title or ''}**\n   URL: {page.url}\n"
            if page.text:
                text += f"   {page.text}\n"
            text += f"   Date: {DATE}\n\n"
        return said(text) | {"structuredContent": {"results": text}}

    def perplexity_ask(self, messages):
        return said(self.answer(messages[0]["content"]))


SERVERS = {
    "mcp_brave": BraveMcp,
    "mcp_brave_web": BraveMcp,
    "mcp_exa": ExaMcp,
    "mcp_firecrawl": FirecrawlMcp,
    "mcp_perplexity": PerplexityMcp,
    "mcp_tavily": TavilyMcp,
}
