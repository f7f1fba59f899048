from tests.emulators.failures import Failure
from tests.emulators.server import Raw
from tests.emulators.vendor import Invalid, VendorEmulator, check, day, domains, written

SEARCH_FIELDS = (
    "mode max_results snippet_max_length site published_after published_before acquired_after acquired_before"
)
KEYED = "keenable_keyed"


def error(status, message="No.", headers=None):
    return Raw(status, {"error": message}, headers or {})


ERRORS = [
    Failure("invalid", error(400), "rejected"),
    Failure("malformed key", error(400, "Invalid API key format"), "access", vendor=KEYED),
    Failure("malformed key in a fetch", error(400, "Invalid API key format"), "access", "fetch", KEYED),
    Failure("wrong key", error(401), "access", vendor=KEYED),
    Failure("forbidden", error(403), "access", vendor=KEYED),
    Failure("no credit", error(402), "credit", vendor=KEYED),
    Failure("too fast", error(429, headers={"Retry-After": "0"}), "rate"),
    Failure("server", error(500), "vendor"),
    Failure("wrong address", error(404), "access"),
    *(Failure(f"page {status}", error(status), "page", "fetch") for status in (403, 404, 422)),
]


class Keenable(VendorEmulator):
    backend = "keenable"
    key_variable = "KEENABLE_API_KEY"

    def route(self, request):
        if request.path.endswith("/public"):
            if not request.headers.get("X-Keenable-Title"):
                raise Invalid("X-Keenable-Title is required")
        elif request.headers.get("X-API-Key") != self.key:
            return error(401)
        match request.method, request.path.removesuffix("/public"):
            case "POST", "/v1/search":
                return self._search(request.json)
            case "GET", "/v1/fetch":
                return self._fetch(request.query)
        return error(404, "Not found")

    def refuse(self, message):
        return error(400, message)

    def _search(self, body):
        check(body, ["query"], SEARCH_FIELDS.split())
        count = body.get("max_results", 10)
        if not 1 <= count <= 50:
            raise Invalid("max_results is 1 to 50")
        site = domains([body["site"]]) if "site" in body else []
        pages = self.find(body["query"], site, since=day(body.get("published_after")))
        rows = [
            {
                "url": page.url,
                "title": page.title,
                "snippet": page.text,
                "description": "",
                "published_at": written(page, "%Y-%m-%dT09:00:00Z"),
                "acquired_at": "2026-12-01T00:00:00Z",
            }
            for page in pages[:count]
        ]
        return {"query": body["query"], "mode": "pro", "results": rows}

    def _fetch(self, fields):
        check(fields, ["url"])
        page = self.fetch(fields["url"])
        if not page:
            return error(404, "Not found")
        return {"url": page.url, "title": page.title, "content": page.text}
