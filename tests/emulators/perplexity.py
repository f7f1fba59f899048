from urllib.parse import urlsplit

from tests.emulators.failures import Failure
from tests.emulators.server import Raw
from tests.emulators.vendor import Invalid, VendorEmulator, check, code, day, domains, one_list_only

SEARCH_FIELDS = (
    "max_results search_type search_context_size max_tokens_per_page max_tokens search_domain_filter country "
    "search_language_filter search_recency_filter search_after_date_filter search_before_date_filter"
)


def error(status, kind, message="No.", name=None):
    headers = {"Retry-After": "0"} if status == 429 else {}
    return Raw(status, {"error": {"message": message, "type": kind, "code": name or status}}, headers)


ERRORS = [
    Failure("invalid request", error(400, "invalid_request"), "rejected"),
    Failure("validation", Raw(422, {"detail": [{"loc": ["body"], "msg": "No."}]}), "rejected"),
    Failure("bad key", error(401, "invalid_api_key"), "access"),
    Failure("no credit as a 401", error(401, "insufficient_quota"), "credit"),
    Failure("no credit in the code", error(401, "error", name="insufficient_quota"), "credit"),
    Failure("no credit as a 402", Raw(402, "Payment Required"), "credit"),
    Failure("product not allowed", error(403, "api_product_not_allowed"), "access"),
    Failure("rate limit", error(429, "request_rate_limit_exceeded"), "rate"),
    Failure("overloaded", error(429, "overloaded"), "rate"),
    Failure("request timeout", error(408, "timeout"), "vendor"),
    Failure("conflict", error(409, "conflict"), "vendor"),
    Failure("server fault", error(500, "server_error"), "vendor"),
]


class Perplexity(VendorEmulator):
    backend = "perplexity"
    key_variable = "PERPLEXITY_API_KEY"

    def route(self, request):
        if request.headers.get("Authorization") != f"Bearer {self.key}":
            return error(401, "invalid_api_key", "Invalid API key provided.")
        if request.method != "POST" or request.path not in self._routes():
            return error(404, "not_found")
        return self._routes()[request.path](request.json)

    def refuse(self, message):
        return error(400, "invalid_request", message)

    def _routes(self):
        return {"/search": self._search, "/v1/context": self._context}

    def _context(self, body):
        check(body, ["urls"])
        return {"results": [context_row(url, self.fetch(url)) for url in body["urls"]]}

    def _search(self, body):
        check(body, ["query"], SEARCH_FIELDS.split())
        if "search_context_size" in body and {"max_tokens", "max_tokens_per_page"} & set(body):
            raise Invalid("Send a context size or a token budget, not both.")
        query = body["query"]
        if query.startswith("http") and body.get("search_domain_filter") == [urlsplit(query).hostname]:
            pages = [page] if (page := self.fetch(query)) else []
        else:
            pages = self._filtered(query, body, body.get("country"))[: body.get("max_results", 10)]
        return {"id": "r1", "server_time": None, "results": [row(page) for page in pages]}

    def _filtered(self, query, fields, country):
        entries = fields.get("search_domain_filter", [])
        include = domains([entry for entry in entries if not entry.startswith("-")], 20)
        exclude = domains([entry[1:] for entry in entries if entry.startswith("-")], 20)
        one_list_only(include, exclude)
        since = day(fields.get("search_after_date_filter"), "%m/%d/%Y")
        (language,) = fields.get("search_language_filter", [None])
        return self.find(
            query, include, exclude, since, code(country, "[A-Z]{2}"), code(language, "[a-z]{2}")
        )


def context_row(url, page):
    if page is None:
        return {"url": url, "status": {"type": "error"}}
    return {
        "url": page.url,
        "status": {"type": "ok"},
        "markdown": page.text,
        "metadata": {"title": page.title},
    }


def row(page):
    return {
        "title": page.title,
        "url": page.url,
        "snippet": page.text,
        "date": page.published,
        "last_updated": "2026-12-01",
    }
