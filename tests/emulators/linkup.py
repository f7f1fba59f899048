from tests.emulators.failures import Failure
from tests.emulators.server import Raw
from tests.emulators.vendor import Invalid, VendorEmulator, check, day, domains

SEARCH_FIELDS = (
    "maxResults includeDomains excludeDomains fromDate toDate includeImages includeInlineCitations"
)
PAGE_CODES = (
    "ERROR TARGET_NOT_FOUND TARGET_UNREACHABLE RESPONSE_TOO_LARGE UNSUPPORTED_CONTENT_TYPE URL_IS_FILE"
)


def error(status, code, message="No."):
    return Raw(status, {"statusCode": status, "error": {"code": code, "message": message, "details": []}})


ERRORS = [
    Failure("validation", error(400, "VALIDATION_ERROR"), "rejected"),
    Failure("no hits", error(400, "SEARCH_QUERY_NO_RESULT"), None),
    Failure("no answer", error(400, "SEARCH_QUERY_NO_RESULT"), None, "answer"),
    Failure("no hits as a 200", Raw(200, {"results": []}), None),
    *(Failure(code, error(400, f"FETCH_{code}"), "page", "fetch") for code in PAGE_CODES.split()),
    Failure("bad key", error(401, "UNAUTHORIZED"), "access"),
    Failure("payment demand", error(402, "PAYMENT_REQUIRED"), "access"),
    Failure("address not allowed", error(403, "IP_NOT_WHITELISTED"), "access"),
    Failure("rate limit", error(429, "TOO_MANY_REQUESTS"), "rate"),
    Failure("no credit", error(429, "INSUFFICIENT_FUNDS_CREDITS"), "credit"),
    Failure("key's budget", error(429, "EXCEED_BUDGET_LIMIT"), "credit"),
    Failure("deadline", error(504, "REQUEST_DEADLINE_EXCEEDED"), "vendor"),
    Failure("server fault", error(500, "INTERNAL_SERVER_ERROR"), "vendor"),
]


class Linkup(VendorEmulator):
    backend = "linkup"
    key_variable = "LINKUP_API_KEY"

    def route(self, request):
        if request.headers.get("Authorization") != f"Bearer {self.key}":
            return error(401, "UNAUTHORIZED")
        routes = {"/v1/search": self._search, "/v1/fetch": self._fetch}
        if request.method != "POST" or request.path not in routes:
            return error(404, "NOT_FOUND")
        return routes[request.path](request.json)

    def refuse(self, message):
        return error(400, "VALIDATION_ERROR", message)

    def _search(self, body):
        check(body, ["q", "depth", "outputType"], SEARCH_FIELDS.split())
        if body["depth"] not in ("flash", "fast", "standard", "deep"):
            raise Invalid("Unknown depth.")
        include = domains(body.get("includeDomains"), 100)
        found = self.find(body["q"], include, domains(body.get("excludeDomains")), day(body.get("fromDate")))
        if not (pages := found[: body.get("maxResults")]):
            return error(400, "SEARCH_QUERY_NO_RESULT")
        if body["outputType"] == "sourcedAnswer":
            sources = [_row(page) | {"snippet": page.text} for page in pages]
            return {"answer": self.answer(body["q"]), "sources": sources}
        image = {"type": "image", "name": "Diagram", "url": "https://example.com/diagram.png"}
        return {"results": [*(_row(page) | {"type": "text", "content": page.text} for page in pages), image]}

    def _fetch(self, body):
        check(body, ["url"], ["renderJs", "mode", "includeRawContent", "extractImages"])
        page = self.fetch(body["url"])
        return {"markdown": page.text, "favicon": ""} if page else error(400, "FETCH_TARGET_NOT_FOUND")


def _row(page):
    return {"name": page.title, "url": page.url, "favicon": ""}
