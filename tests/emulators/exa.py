from tests.emulators.server import Raw
from tests.emulators.vendor import VendorEmulator, check

SEARCH_FIELDS = (
    "type numResults contents includeDomains excludeDomains startPublishedDate endPublishedDate "
    "category userLocation objective additionalQueries systemPrompt outputSchema"
)


def error(status, tag, message="No."):
    return Raw(status, {"requestId": "r1", "error": message, "tag": tag})


class Exa(VendorEmulator):
    backend = "exa"
    key_variable = "EXA_API_KEY"

    def route(self, request):
        if request.headers.get("x-api-key") != self.key:
            return error(401, "INVALID_API_KEY", "Invalid API key")
        routes = {"/search": self._search, "/contents": self._contents, "/answer": self._answer}
        if request.method != "POST" or request.path not in routes:
            return Raw(404, "Not found")
        return {"requestId": "r1", **routes[request.path](request.json)}

    def refuse(self, message):
        return error(400, "INVALID_REQUEST_BODY", message)

    def _search(self, body):
        check(body, ["query"], SEARCH_FIELDS.split())
        contents = body.get("contents", {})
        check(contents, optional=["highlights", "text", "summary", "maxAgeHours"])
        rows = [
            _row(page) | ({"highlights": page.text and page.text.split("\n")} if contents else {})
            for page in self.search(body["query"])[: body.get("numResults", 10)]
        ]
        return {"results": rows, "costDollars": {"total": 0.007 if rows else 0}}

    def _contents(self, body):
        check(body, ["urls"], ["text", "highlights", "summary", "maxAgeHours", "livecrawlTimeout"])
        (url,) = body["urls"]
        if not (page := self.fetch(url)):
            failure = {"tag": "CRAWL_NOT_FOUND", "httpStatusCode": 404}
            return {"results": [], "statuses": [{"id": url, "status": "error", "error": failure}]}
        return {
            "results": [_row(page) | {"text": page.text}],
            "statuses": [{"id": url, "status": "success"}],
            "costDollars": {"total": 0.001},
        }

    def _answer(self, body):
        check(body, ["query"], ["text", "model", "systemPrompt", "outputSchema", "stream"])
        citations = [_row(page) for page in self.search(body["query"])]
        return {"answer": self.answer(body["query"]), "citations": citations, "costDollars": {"total": 0.005}}


def _row(page):
    return {"id": page.url, "url": page.url, "title": page.title}
