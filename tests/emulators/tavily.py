from tests.emulators.failures import Failure
from tests.emulators.server import Raw
from tests.emulators.vendor import Invalid, VendorEmulator, check, code, day, domains, written

SEARCH_FIELDS = (
    "search_depth topic max_results chunks_per_source include_answer include_raw_content include_usage "
    "include_domains exclude_domains include_domains_mode time_range start_date end_date country "
    "exact_match auto_parameters language filter_by_language include_published_date"
)
EXTRACT_FIELDS = "extract_depth format include_usage timeout query chunks_per_source"
COUNTRIES = {"germany": "DE", "japan": "JP", "united kingdom": "GB", "united states": "US"}
CREDITS = {"basic": 1, "fast": 1, "ultra-fast": 1, "advanced": 2}


def error(status, message="No.", headers=None):
    return Raw(status, {"detail": {"error": message}}, headers or {})


ERRORS = [
    Failure("query too long", error(400, "Query is too long."), "rejected"),
    Failure("bad key", error(401), "access"),
    Failure("forbidden", Raw(403, {"detail": "Forbidden"}), "access"),
    Failure(
        "wrong type", Raw(422, {"detail": [{"type": "missing", "loc": ["body"], "msg": "No."}]}), "rejected"
    ),
    Failure("rate limit", error(429, headers={"Retry-After": "0"}), "rate"),
    Failure("plan credits", error(432), "credit"),
    Failure("pay-as-you-go ceiling", error(433), "credit"),
    Failure("server fault", error(500), "vendor"),
    Failure("no results key", Raw(200, {"query": "q", "response_time": 0.1}), None),
    Failure("failed page", Raw(200, {"failed_results": [{"url": "u", "error": "No."}]}), "page", "fetch"),
    Failure("malformed URL", error(400, "All URLs failed validation."), "rejected", "fetch"),
]


class Tavily(VendorEmulator):
    backend = "tavily"
    key_variable = "TAVILY_API_KEY"

    def route(self, request):
        if request.headers.get("Authorization") != f"Bearer {self.key}":
            return error(401, "Unauthorized: missing or invalid API key.")
        routes = {"/search": self._search, "/extract": self._extract}
        if request.method != "POST" or request.path not in routes:
            return Raw(404, {"detail": "Not Found"})
        return {**routes[request.path](request.json), "response_time": 0.1, "request_id": "r1"}

    def refuse(self, message):
        return error(400, message)

    def _search(self, body):
        check(body, ["query"], SEARCH_FIELDS.split())
        query, depth = body["query"], body.get("search_depth", "basic")
        if len(query) > 1500:
            raise Invalid("Query is too long.")
        if depth not in CREDITS:
            raise Invalid("Invalid search depth.")
        rows = [
            {"url": page.url, "title": page.title, "content": page.text, "score": 0.8, "raw_content": None}
            | _date(page, body)
            for page in self._filtered(body)[: body.get("max_results", 5)]
        ]
        usage = {"usage": {"credits": CREDITS[depth]}} if body.get("include_usage") else {}
        answer = self.answer(query) if body.get("include_answer") else None
        return {"query": query, "answer": answer, "images": [], "results": rows, **usage}

    def _filtered(self, body):
        if "country" in body and body["country"] not in COUNTRIES:
            raise Invalid("Invalid country.")
        if "country" in body and body.get("search_depth") in ("fast", "ultra-fast"):
            raise Invalid("A country does not go with this search depth.")
        language = code(body.get("language"), "[a-z]{2}")
        return self.find(
            body["query"],
            include=domains(body.get("include_domains"), 300),
            exclude=domains(body.get("exclude_domains"), 150),
            since=day(body.get("start_date")),
            country=COUNTRIES.get(body.get("country")),
            language=language if body.get("filter_by_language") else None,
        )

    def _extract(self, body):
        check(body, ["urls"], EXTRACT_FIELDS.split())
        (url,) = body["urls"]
        if not (page := self.fetch(url)):
            return {"results": [], "failed_results": [{"url": url, "error": "Failed to fetch url"}]}
        row = {"url": page.url, "title": page.title, "raw_content": page.text, "images": []}
        usage = {"usage": {"credits": 0}} if body.get("include_usage") else {}
        return {"results": [row], "failed_results": [], **usage}


def _date(page, body):
    if body.get("topic") == "news" or body.get("include_published_date"):
        return {"published_date": written(page, "%a, %d %b %Y 09:00:00 GMT")}
    return {}
