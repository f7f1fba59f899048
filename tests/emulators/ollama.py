from tests.emulators.failures import Failure
from tests.emulators.server import Raw
from tests.emulators.vendor import VendorEmulator, check


def error(status, message="No."):
    return Raw(status, {"error": message})


ERRORS = [
    Failure("invalid", error(400), "rejected"),
    Failure("wrong key", error(401), "access"),
    Failure("too fast", Raw(429, "Too Many Requests"), "rate"),
    Failure("server", error(502), "vendor"),
    Failure("no hits as null", Raw(200, {"results": None}), None),
    Failure("dead page", error(404), "page", "fetch"),
]


class Ollama(VendorEmulator):
    backend = "ollama"
    key_variable = "OLLAMA_API_KEY"

    def env(self):
        return {"OLLAMA_SEARCH_BASE_URL": self.url, self.key_variable: self.key}

    def route(self, request):
        if request.headers.get("Authorization") != f"Bearer {self.key}":
            return error(401, "unauthorized")
        routes = {"/api/web_search": self._search, "/api/web_fetch": self._fetch}
        if request.method != "POST" or request.path not in routes:
            return error(404, "not found")
        return routes[request.path](request.json)

    def refuse(self, message):
        return error(400, message)

    def _search(self, body):
        check(body, ["query"], ["max_results"])
        pages = self.search(body["query"])[: min(body.get("max_results", 3), 10)]
        rows = [{"url": page.url, "title": page.title, "content": page.text} for page in pages]
        return {"results": rows or None}

    def _fetch(self, body):
        check(body, ["url"])
        page = self.fetch(body["url"])
        if not page:
            return error(404, "not found")
        return {"title": page.title, "content": page.text, "links": []}
