from math import ceil

from tests.emulators.failures import Failure
from tests.emulators.server import Raw
from tests.emulators.vendor import Invalid, VendorEmulator, check, code, domains, one_list_only, range_start

SEARCH_FIELDS = (
    "limit sources includeDomains excludeDomains country location tbs timeout highlights scrapeOptions "
    "categories origin"
)
SCRAPE_FIELDS = (
    "formats onlyMainContent maxAge timeout waitFor proxy parsers origin blockAds fastMode mobile "
    "removeBase64Images storeInCache"
)


def error(status, message="No.", **more):
    return Raw(status, {"success": False, "error": message, **more})


def scraped(url, title, text, status=200):
    about = {"title": title, "sourceURL": url, "url": f"{url}/", "statusCode": status, "creditsUsed": 1}
    return {"success": True, "data": {"markdown": text, "metadata": about}}


STILL_RUNNING = {"state": "processing_continues", "retryAfterSeconds": 0}
PAGE_CODES = (
    "DNS_RESOLUTION_ERROR SSL_ERROR SITE_ERROR ALL_ENGINES_FAILED UNSUPPORTED_FILE_ERROR RETRY_LIMIT "
    "PDF_ANTIBOT_ERROR PDF_PREFETCH_FAILED PDF_INSUFFICIENT_TIME_ERROR DOCUMENT_ANTIBOT_ERROR "
    "DOCUMENT_PREFETCH_FAILED"
)

ERRORS = [
    Failure("bad body", error(400, details=[{"path": ["query"]}]), "rejected"),
    Failure("bad key", error(401, "Unauthorized: Invalid token"), "access"),
    Failure("no credit", error(402), "credit"),
    Failure("not in the plan", error(403), "access"),
    Failure("unsupported site", error(403), "page", "fetch"),
    Failure("blocked by a gateway", Raw(403, "<html>Forbidden</html>"), "access", "fetch"),
    Failure("page timeout", error(408, code="SCRAPE_TIMEOUT"), "timeout", "fetch"),
    Failure("still running", error(408, details=STILL_RUNNING), "vendor", "fetch"),
    Failure("rate limit", error(429, "Rate limit exceeded, please retry after 0s."), "rate"),
    *(Failure(f"server fault {status}", error(status), "vendor") for status in (500, 502, 503, 504)),
    *(Failure(name, error(500, code=f"SCRAPE_{name}"), "page", "fetch") for name in PAGE_CODES.split()),
    Failure("failed search inside a 200", error(200), "vendor"),
    Failure("failed scrape inside a 200", error(200), "page", "fetch"),
    Failure("error page", Raw(200, scraped("u", "Forbidden", "Go away.", 403)), "page", "fetch"),
    Failure("no web key", Raw(200, {"success": True, "data": {}}), None),
]


class Firecrawl(VendorEmulator):
    backend = "firecrawl"
    key_variable = "FIRECRAWL_API_KEY"

    def route(self, request):
        if request.headers.get("Authorization") != f"Bearer {self.key}":
            return error(401, "Unauthorized: Invalid token")
        routes = {"/v2/search": self._search, "/v2/scrape": self._scrape}
        if request.method != "POST" or request.path not in routes:
            return error(404, "Not found")
        return routes[request.path](request.json)

    def refuse(self, message):
        return error(400, message)

    def _search(self, body):
        check(body, ["query"], SEARCH_FIELDS.split())
        if len(body["query"]) > 500:
            raise Invalid("A query has at most 500 characters.")
        include = domains(body.get("includeDomains"))
        exclude = domains(body.get("excludeDomains"))
        one_list_only(include, exclude)
        since = range_start(body.get("tbs"), r"cdr:1,cd_min:(.+),cd_max:(.+)", "%m/%d/%Y")
        pages = self.find(body["query"], include, exclude, since, code(body.get("country"), "[A-Z]{2}"))
        rows = [
            {"url": page.url, "title": page.title, "description": page.text, "position": position}
            for position, page in enumerate(pages[: body.get("limit", 10)], 1)
        ]
        return {"success": True, "id": "r1", "creditsUsed": 2 * ceil(len(rows) / 10), "data": {"web": rows}}

    def _scrape(self, body):
        check(body, ["url"], SCRAPE_FIELDS.split())
        page = self.fetch(body["url"])
        return (
            scraped(page.url, page.title, page.text)
            if page
            else scraped(body["url"], "Not found", "# Not found", 404)
        )
