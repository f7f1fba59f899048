from tests.emulators.failures import Failure
from tests.emulators.server import Raw
from tests.emulators.vendor import Invalid, VendorEmulator, check, code, day, domains, written

SEARCH_FIELDS = (
    "purpose location language page include_domains exclude_domains domain_type after_date before_date "
    "recency_minutes"
)
FETCH_FIELDS = "format purpose links image_links ttl per_url_timeout_ms"


def error(status, name, message="No.", headers=None):
    return Raw(status, {"error": {"code": name, "message": message}}, headers or {})


def unread(url, reason):
    return Raw(200, {"results": [], "errors": [{"url": url, "error": reason}]})


ERRORS = [
    Failure("invalid", error(400, "INVALID_INPUT"), "rejected"),
    Failure("no key", error(401, "MISSING_API_KEY"), "access"),
    Failure("wrong key", error(401, "INVALID_API_KEY"), "access"),
    Failure("empty wallet", error(402, "INSUFFICIENT_CREDITS"), "credit"),
    Failure("allowance", error(402, "FREE_ALLOWANCE_EXHAUSTED"), "credit", kind="fetch"),
    Failure("refused upstream", error(403, "FORBIDDEN"), "rejected"),
    Failure("too fast", error(429, "RATE_LIMIT_EXCEEDED", headers={"Retry-After": "0"}), "rate"),
    Failure("server", error(500, "INTERNAL_ERROR"), "vendor"),
    Failure("busy", error(503, "SERVICE_BUSY"), "vendor"),
    Failure("blocked page", unread("https://example.com/a", "bot_blocked"), "page", kind="fetch"),
]


class TinyFish(VendorEmulator):
    """Both of its hosts in one: the method tells a search from a fetch."""

    backend = "tinyfish"
    key_variable = "TINYFISH_API_KEY"

    def route(self, request):
        if request.headers.get("X-API-Key") != self.key:
            return error(401, "INVALID_API_KEY")
        # The longer paths are those that the SDK uses under a base URL of the user's.
        if request.method == "GET" and request.path in ("/", "/v1/search"):
            return self._search(request.query)
        if request.method == "POST" and request.path in ("/", "/v1/fetch"):
            return self._fetch(request.json)
        return error(404, "NOT_FOUND")

    def refuse(self, message):
        return error(400, "INVALID_INPUT", message)

    def _search(self, fields):
        check(fields, ["query"], SEARCH_FIELDS.split())
        pages = self.find(
            fields["query"],
            include=_hosts(fields.get("include_domains")),
            exclude=_hosts(fields.get("exclude_domains")),
            since=day(fields.get("after_date")),
            country=code(fields.get("location"), "[A-Z]{2}"),
            language=code(fields.get("language"), "[a-z]{2}"),
        )
        rows = [
            {
                "position": n,
                "site_name": "example.com",
                "title": page.title,
                "snippet": page.text,
                "url": page.url,
                "date": written(page, "%b %d, %Y"),
            }
            for n, page in enumerate(pages[:10], 1)
        ]
        return {"query": fields["query"], "total_results": len(rows), "page": 0, "results": rows}

    def _fetch(self, body):
        check(body, ["urls"], FETCH_FIELDS.split())
        if not 0 < len(body.get("purpose", "any").strip()) <= 2000:
            raise Invalid("purpose is blank or too long")
        (url,) = body["urls"]
        if not (page := self.fetch(url)):
            return unread(url, "page_not_found")
        row = {
            "url": url,
            "final_url": page.url,
            "title": page.title,
            "text": page.text,
            "format": "markdown",
            "published_date": page.published,
        }
        return {"results": [row | {"description": None, "language": "en", "latency_ms": 1.5}], "errors": []}


def _hosts(text):
    return domains(text and text.split(","))
