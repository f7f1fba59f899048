from tests.emulators.failures import Failure
from tests.emulators.server import Raw
from tests.emulators.vendor import VendorEmulator, check, code, written

FIELDS = "format categories engines language pageno time_range safesearch timeout_limit"

ERRORS = [
    Failure("no query", Raw(400, {"error": "No query"}), "rejected"),
    Failure("json is off", Raw(403, "<html>Forbidden</html>"), "access"),
    Failure("limiter", Raw(429, "Too Many Requests"), "rate"),
    Failure("server", Raw(500, {"error": "search error"}), "vendor"),
    Failure("external bang", Raw(302, "", {"Location": "/elsewhere"}), "rejected"),
    Failure("engines down", Raw(200, {"results": [], "unresponsive_engines": [["a", "timeout"]]}), "vendor"),
]


class Searxng(VendorEmulator):
    backend = "searxng"

    def route(self, request):
        if request.method != "GET" or request.path != "/search":
            return Raw(404, "<html>Page not found</html>")
        check(request.query, ["q"], FIELDS.split())
        if request.query.get("format") != "json":
            return Raw(200, "<html>Results</html>")
        rows = [
            {
                "url": page.url,
                "title": page.title,
                "content": page.text,
                "engines": ["duckduckgo"],
                "score": 1.0,
                "publishedDate": written(page, "%Y-%m-%dT00:00:00"),
            }
            for page in self.find(
                request.query["q"], language=code(request.query.get("language"), "[a-z]{2}")
            )
        ]
        return {"query": request.query["q"], "results": rows, "answers": [], "unresponsive_engines": []}

    def refuse(self, message):
        return Raw(400, {"error": message})
