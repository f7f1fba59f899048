from tests.emulators.failures import Failure
from tests.emulators.server import Raw
from tests.emulators.vendor import Invalid, VendorEmulator, check, code, day, domains

SEARCH_FIELDS = (
    "search_type max_num_results is_tool_call relevance_threshold max_price included_sources "
    "excluded_sources country_code response_length start_date end_date fast_mode url_only include_abstracts"
)


def error(status, message="No.", **more):
    return Raw(status, {"success": False, "error": message, "tx_id": "t1", **more})


FAILED_PAGE = {"success": True, "results": [{"url": "u", "status": "failed", "error": "No."}]}
ERRORS = [
    Failure("invalid", error(400), "rejected"),
    Failure("wrong key", error(401), "access"),
    Failure("no credit", error(402), "credit"),
    Failure("forbidden", error(403), "access"),
    Failure("too fast", error(429), "rate"),
    Failure("server", error(500), "vendor"),
    Failure("failed inside a 200", error(200, "Search failed", results=[]), "vendor"),
    Failure("no hits as an error", error(200, "No results found", results=[]), None),
    Failure("every page failed", error(422), "page", "fetch"),
    Failure("failed page", Raw(206, FAILED_PAGE), "page", "fetch"),
]


class Valyu(VendorEmulator):
    backend = "valyu"
    key_variable = "VALYU_API_KEY"

    def route(self, request):
        if request.headers.get("x-api-key") != self.key:
            return error(401)
        routes = {"/v1/search": self._search, "/v1/contents": self._contents}
        if request.method != "POST" or request.path not in routes:
            return error(404, "Not found")
        return routes[request.path](request.json)

    def refuse(self, message):
        return error(400, message)

    def _search(self, body):
        check(body, ["query"], SEARCH_FIELDS.split())
        if body.get("search_type", "all") not in ("all", "web", "proprietary", "news"):
            raise Invalid("unknown search_type")
        pages = self.find(
            body["query"],
            include=domains(body.get("included_sources")),
            exclude=domains(body.get("excluded_sources")),
            since=day(body.get("start_date")),
            country=code(body.get("country_code"), "[A-Z]{2}"),
        )
        rows = [_row(page, 0.0015) for page in pages[: body.get("max_num_results", 10)]]
        return {
            **_envelope(rows),
            "query": body["query"],
            "results_by_source": {"web": len(rows), "proprietary": 0},
            "total_deduction_dollars": 0.0015 * len(rows),
        }

    def _contents(self, body):
        check(body, ["urls"], ["response_length", "extract_effort", "summary"])
        (url,) = body["urls"]
        page = self.fetch(url)
        if not page:
            return error(422, "All URLs failed")
        rows = [_row(page, 0.001) | {"status": "success"}]
        counts = {"urls_requested": 1, "urls_processed": 1, "urls_failed": 0}
        return {**_envelope(rows), **counts, "total_cost_dollars": 0.001}


def _envelope(rows):
    characters = sum(row["length"] for row in rows)
    return {"success": True, "error": "", "tx_id": "t1", "results": rows, "total_characters": characters}


def _row(page, price):
    about = {"source": "web", "price": price, "length": len(page.text or "")}
    return {
        "url": page.url,
        "title": page.title,
        "content": page.text,
        "publication_date": page.published,
        **about,
    }
