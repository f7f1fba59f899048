from tests.emulators.failures import Failure
from tests.emulators.server import Raw
from tests.emulators.vendor import VendorEmulator, check, code, day, domains, one_list_only, written

SEARCH_FIELDS = (
    "type numResults contents includeDomains excludeDomains startPublishedDate endPublishedDate "
    "category userLocation objective additionalQueries systemPrompt outputSchema"
)


def error(status, tag, message="No."):
    return Raw(status, {"requestId": "r1", "error": message, "tag": tag})


def failed_page(url, tag):
    failure = {"tag": tag, "httpStatusCode": 404}
    return {"results": [], "statuses": [{"id": url, "status": "error", "error": failure}]}


ERRORS = [
    Failure("bad body", error(400, "INVALID_REQUEST_BODY"), "rejected"),
    Failure("too many results", error(400, "NUM_RESULTS_EXCEEDED"), "rejected"),
    Failure("bad key", error(401, "INVALID_API_KEY"), "access"),
    Failure("no credit", error(402, "NO_MORE_CREDITS"), "credit"),
    Failure("key's budget", error(402, "API_KEY_BUDGET_EXCEEDED"), "credit"),
    Failure("team's budget", error(402, "TEAM_BUDGET_EXCEEDED"), "credit"),
    Failure("no key", error(402, "X402_PAYMENT_REQUIRED"), "access"),
    Failure("not in the plan", error(403, "FEATURE_DISABLED"), "access"),
    Failure("prohibited query", error(403, "PROHIBITED_CONTENT"), "rejected"),
    Failure("filtered query", error(403, "CONTENT_FILTER_ERROR"), "rejected"),
    Failure("rate limit", error(429, "RATE_LIMIT_EXCEEDED"), "rate"),
    Failure("server fault", error(500, "INTERNAL_ERROR"), "vendor"),
    Failure("overloaded", error(503, "SERVICE_OVERLOADED"), "vendor"),
    Failure("gateway timeout", Raw(504, "Gateway Timeout"), "vendor"),
    Failure("failed page", Raw(200, failed_page("u", "CRAWL_TIMEOUT")), "page", "fetch"),
    Failure("barred by robots.txt", error(403, "ROBOTS_FILTER_FAILED"), "page", "fetch"),
    Failure("unreadable document", error(422, "FETCH_DOCUMENT_ERROR"), "page", "fetch"),
    Failure("no content", error(400, "NO_CONTENT_FOUND"), "page", "fetch"),
    Failure("malformed URL", error(400, "INVALID_URLS"), "page", "fetch"),
    Failure("robots.txt in a search", error(403, "ROBOTS_FILTER_FAILED"), "rejected"),
]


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
            for page in self._filtered(body)[: body.get("numResults", 10)]
        ]
        return {"results": rows, "costDollars": {"total": 0.007 if rows else 0}}

    def _filtered(self, body):
        include = domains(body.get("includeDomains"))
        exclude = domains(body.get("excludeDomains"))
        one_list_only(include, exclude)
        start = body.get("startPublishedDate")
        since = day(start and start.partition("T")[0])
        pages = self.find(body["query"], include, exclude, since, code(body.get("userLocation"), "[A-Z]{2}"))
        if since and self.obeys_filters:
            return [page for page in pages if page.published]
        return pages

    def _contents(self, body):
        check(body, ["urls"], ["text", "highlights", "summary", "maxAgeHours", "livecrawlTimeout"])
        (url,) = body["urls"]
        if not (page := self.fetch(url)):
            return failed_page(url, "CRAWL_NOT_FOUND")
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
    return {
        "id": page.url,
        "url": page.url,
        "title": page.title,
        "publishedDate": written(page, "%Y-%m-%dT00:00:00.000Z"),
    }
