from tests.emulators.failures import Failure
from tests.emulators.server import Raw
from tests.emulators.vendor import Invalid, VendorEmulator, check, code, day, domains

SHARED_FIELDS = ["objective", "max_chars_total", "session_id", "client_model", "advanced_settings"]
SEARCH_SETTINGS = ["max_results", "excerpt_settings", "location", "fetch_policy", "source_policy"]
BAD_KEY = Raw(401, {"code": 16, "message": "Invalid API key (C.1)"})


def error(status, message="No."):
    return Raw(status, {"type": "error", "error": {"ref_id": "r1", "message": message, "detail": None}})


def failed_page(url):
    failure = {"url": url, "error_type": "fetch_error", "http_status_code": 404, "content": None}
    return {"extract_id": "e1", "results": [], "errors": [failure]}


ERRORS = [
    Failure("bad key", BAD_KEY, "access"),
    Failure("no credit", error(402), "credit"),
    Failure("not permitted", error(403), "access"),
    Failure("validation", error(422), "rejected"),
    Failure("rate limit", error(429), "rate"),
    Failure("request timeout", error(408), "vendor"),
    Failure("conflict", error(409), "vendor"),
    Failure("server fault", error(500), "vendor"),
    Failure("failed page", Raw(200, failed_page("u")), "page", "fetch"),
]


class Parallel(VendorEmulator):
    backend = "parallel"
    key_variable = "PARALLEL_API_KEY"

    def route(self, request):
        if request.headers.get("x-api-key") != self.key:
            return BAD_KEY
        routes = {"/v1/search": self._search, "/v1/extract": self._extract}
        if request.method != "POST" or request.path not in routes:
            return error(404, "Not found")
        return {**routes[request.path](request.json), "session_id": "s1", "warnings": None, "usage": None}

    def refuse(self, message):
        return error(422, message)

    def _search(self, body):
        check(body, ["search_queries"], ["mode", *SHARED_FIELDS])
        settings = body.get("advanced_settings", {})
        check(settings, optional=SEARCH_SETTINGS)
        policy = settings.get("source_policy", {})
        check(policy, optional=["include_domains", "exclude_domains", "after_date"])
        (query,) = body["search_queries"]
        if not 0 < len(query) <= 200:
            raise Invalid("A query has 1 to 200 characters.")
        if body.get("mode", "advanced") not in ("turbo", "fast", "basic", "advanced"):
            raise Invalid("Unknown mode.")
        include = domains(policy.get("include_domains"), 200)
        pages = self.find(
            body.get("objective", query),
            include,
            exclude=[] if include else domains(policy.get("exclude_domains"), 200),
            since=day(policy.get("after_date")),
            country=code(settings.get("location"), "[A-Za-z]{2}"),
        )[: settings.get("max_results", 10)]
        return {"search_id": "s1", "results": [_row(page) for page in pages]}

    def _extract(self, body):
        check(body, ["urls"], ["search_queries", *SHARED_FIELDS])
        settings = body.get("advanced_settings", {})
        check(settings, optional=["full_content", "excerpt_settings", "fetch_policy"])
        (url,) = body["urls"]
        if not (page := self.fetch(url)):
            return failed_page(url)
        row = _row(page) | {"full_content": page.text if settings.get("full_content") else None}
        return {"extract_id": "e1", "results": [row], "errors": []}


def _row(page):
    excerpts = page.text and page.text.split("\n")
    return {"url": page.url, "title": page.title, "publish_date": page.published, "excerpts": excerpts}
