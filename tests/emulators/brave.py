import html

from tests.emulators.failures import Failure
from tests.emulators.server import Raw
from tests.emulators.vendor import Invalid, VendorEmulator, check, code, domains, range_start, written

COMMON_FIELDS = "count country search_lang freshness goggles"
CONTEXT_FIELDS = (
    "maximum_number_of_urls maximum_number_of_tokens maximum_number_of_tokens_per_url "
    "maximum_number_of_snippets context_threshold_mode enable_local"
)
WEB_FIELDS = "offset safesearch text_decorations spellcheck extra_snippets result_filter"


def error(status, name, detail="No.", meta=None, headers=None):
    body = {"status": status, "code": name, "detail": detail, "meta": meta or {}}
    return Raw(status, {"type": "ErrorResponse", "error": body}, headers or {})


NO_KEY = error(422, "VALIDATION", meta={"errors": [{"loc": ["header", "x-subscription-token"]}]})
ERRORS = [
    Failure("wrong key", error(422, "SUBSCRIPTION_TOKEN_INVALID"), "access"),
    Failure("no key", NO_KEY, "access"),
    Failure("bad parameter", error(422, "VALIDATION", meta={"errors": [{"loc": ["body", "q"]}]}), "rejected"),
    Failure("another plan", error(400, "OPTION_NOT_IN_PLAN"), "access"),
    Failure("forbidden", error(403, "FORBIDDEN"), "access"),
    Failure("too fast", error(429, "RATE_LIMITED", headers={"X-RateLimit-Reset": "0, 1200000"}), "rate"),
    Failure("quota", error(429, "QUOTA_LIMITED"), "credit"),
    Failure("spend cap", error(402, "USAGE_LIMIT_EXCEEDED"), "credit"),
    Failure("balance", error(429, "CREDIT_EXHAUSTED"), "credit"),
    Failure("server", Raw(502, "<html>Bad gateway</html>"), "vendor"),
    Failure("no grounding", Raw(200, {"grounding": {}, "sources": {}}), None),
    Failure("no web section", Raw(200, {"type": "search", "query": {}}), None, vendor="brave_web"),
]


class Brave(VendorEmulator):
    backend = "brave"
    key_variable = "BRAVE_SEARCH_API_KEY"

    def route(self, request):
        if "X-Subscription-Token" not in request.headers:
            return NO_KEY
        if request.headers["X-Subscription-Token"] != self.key:
            return error(422, "SUBSCRIPTION_TOKEN_INVALID", "The provided subscription token is invalid.")
        routes = {"/llm/context": self._context, "/web/search": self._web}
        if request.method not in ("GET", "POST") or request.path not in routes:
            return Raw(404, "Not found")
        return routes[request.path](request.query if request.method == "GET" else request.json)

    def refuse(self, message):
        return error(422, "VALIDATION", message)

    def _pages(self, fields, optional, count, most):
        check(fields, ["q"], f"{COMMON_FIELDS} {optional}".split())
        if not 0 < len(fields["q"]) <= 600 or not 1 <= int(fields.get(count, 20)) <= most:
            raise Invalid("out of range")
        include, exclude = _goggle(fields.get("goggles", ""))
        language = code(fields.get("search_lang"), "(?!ja|zh$|pt$)[a-z]{2}(-[a-z]+)?")
        pages = self.find(
            fields["q"],
            include,
            exclude,
            since=range_start(fields.get("freshness")),
            country=code(fields.get("country"), "[A-Z]{2}"),
            language="ja" if language == "jp" else language,
        )
        return pages[: int(fields.get(count, 20))]

    def _context(self, fields):
        pages = self._pages(fields, CONTEXT_FIELDS, "maximum_number_of_urls", 50)
        rows = [
            {"url": page.url, "title": page.title, "snippets": page.text and page.text.split("\n")}
            for page in pages
        ]
        sources = {page.url: {"title": page.title, "age": _age(page)} for page in pages}
        return {"grounding": {"generic": rows, "map": []}, "sources": sources}

    def _web(self, fields):
        pages = self._pages(fields, WEB_FIELDS, "count", 20)
        decorated = str(fields.get("text_decorations", True)).lower() == "true"
        rows = [
            {
                "url": page.url,
                "title": _markup(page.title, False),
                "description": _markup(page.text, decorated),
                "page_age": written(page, "%Y-%m-%dT09:00:00"),
                "page_fetched": "2026-12-01T00:00:00Z",
            }
            for page in pages
        ]
        web = {"web": {"type": "search", "results": rows}} if rows else {}
        return {"type": "search", "query": {"original": fields["q"]}, **web}


def _goggle(text):
    """The allowed and the discarded hosts. Without a bare $discard, $site only ranks a host higher."""
    rules = text.splitlines()
    named = [rule.removeprefix("$site=") for rule in rules if rule.startswith("$site=")]
    discarded = [rule.removeprefix("$discard,site=") for rule in rules if rule.startswith("$discard,site=")]
    if len(named) + len(discarded) + rules.count("$discard") != len(rules):
        raise Invalid("the Goggle has a rule that cannot be read")
    return domains(named if "$discard" in rules else []), domains(discarded)


def _age(page):
    return page.published and [written(page, "%A, %B %d, %Y"), page.published, "200 days ago"]


def _markup(text, decorated):
    return text and (f"<strong>{html.escape(text)}</strong>" if decorated else html.escape(text))
