from tests.emulators.failures import Failure
from tests.emulators.server import Raw
from tests.emulators.vendor import (
    Invalid,
    VendorEmulator,
    check,
    code,
    domains,
    one_list_only,
    range_start,
    written,
)

FILTERS = "freshness country language safesearch include_domains exclude_domains boost_domains"

ERRORS = [
    Failure("wrong key", Raw(401, {"detail": "Invalid API key"}), "access"),
    Failure("no scope", Raw(403, {"detail": "Missing required scopes"}), "access"),
    Failure("no credit", Raw(402, {"error": "payment_required", "message": "Add credit."}), "credit"),
    Failure("no credit to answer", Raw(402, {"error": "payment_required"}), "credit", kind="answer"),
    Failure("invalid, as text", Raw(422, {"error": "Invalid parameters"}), "rejected"),
    Failure("invalid, as detail", Raw(422, {"detail": [{"loc": ["body"]}]}), "rejected"),
    Failure("invalid, as errors", Raw(422, {"errors": [{"status": "422"}]}), "rejected"),
    Failure("too fast", Raw(429, ""), "rate"),
    *(
        Failure(f"server {status}", Raw(status, {"detail": "No."}), "vendor")
        for status in (500, 502, 503, 504)
    ),
    Failure("no results section", Raw(200, {"metadata": {"query": "q"}}), None),
    Failure(
        "dead page", Raw(200, [{"url": "https://example.com/a", "markdown": None}]), "page", kind="fetch"
    ),
]


class You(VendorEmulator):
    backend = "you"
    key_variable = "YDC_API_KEY"

    def route(self, request):
        if request.headers.get("X-API-Key") != self.key:
            return Raw(401, {"detail": "Invalid API key"})
        routes = {"/v1/search": self._search, "/v1/contents": self._contents, "/v1/answer": self._answer}
        if request.method != "POST" or request.path not in routes:
            return Raw(404, {"detail": "Not Found"})
        return routes[request.path](request.json)

    def refuse(self, message):
        return Raw(422, {"error": message})

    def _search(self, body):
        check(body, ["query"], f"count offset extraction knowledge crawl_timeout {FILTERS}".split())
        extraction = body.get("extraction", {})
        check(extraction, optional=["extraction_mode", "highlights", "full_page"])
        mode = extraction.get("extraction_mode")
        if body.get("knowledge", "core") != "core" or (mode == "highlights" and "crawl_timeout" in body):
            raise Invalid("these fields do not go together")
        rows = [_row(page, mode) for page in self._filtered(body)[: body.get("count", 10)]]
        results = {"web": rows} if rows else {}
        if "knowledge" in body:
            card = {"type": "answer", "title": "A card", "description": "It has no URL."}
            results["knowledge"] = [card | {"attribution": [{"name": "Example"}]}]
        return {"results": results, "metadata": {"search_uuid": "s1", "query": body["query"], "latency": 0.4}}

    def _filtered(self, body):
        include = domains(body.get("include_domains"), 500)
        exclude = domains(body.get("exclude_domains"), 500)
        one_list_only(include, exclude or body.get("boost_domains"))
        return self.find(
            body["query"],
            include,
            exclude,
            since=range_start(body.get("freshness")),
            country=code(body.get("country"), "[A-Z]{2}"),
            language=code(body.get("language"), "[A-Z]{2}(-[A-Z]+)?"),
        )

    def _contents(self, body):
        check(body, ["urls"], ["formats", "crawl_timeout", "max_age"])
        (url,) = body["urls"]
        page = self.fetch(url)
        return [{"url": url, "title": page and page.title, "markdown": page and page.text}]

    def _answer(self, body):
        check(body, ["query"], FILTERS.split())
        if len(body["query"]) > 400:
            raise Invalid("the query is too long")
        citations = [
            {"source": page.url, "excerpts": page.text and page.text.split("\n")}
            for page in self._filtered(body)
        ]
        return {"answer": self.answer(body["query"]), "citations": citations}


def _row(page, mode):
    passages = page.text and page.text.split("\n")
    texts = {
        "highlights": {"contents": {"highlights": passages}},
        "full_page": {"contents": {"markdown": page.text}},
        None: {"snippets": passages},
    }
    return {
        "url": page.url,
        "title": page.title,
        "description": page.text and "A summary.",
        "page_age": written(page, "%Y-%m-%dT00:00:00"),
        **texts[mode],
    }
