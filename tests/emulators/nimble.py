from tests.emulators.failures import Failure
from tests.emulators.server import Raw
from tests.emulators.vendor import Invalid, VendorEmulator, check, code, day, domains

SEARCH_FIELDS = (
    "max_results search_depth full_content focus include_domains exclude_domains country locale "
    "time_range start_date end_date output_format include_answer"
)
EXTRACT_FIELDS = "formats render driver request_timeout country markdown_backend"


def error(status, message, **more):
    return Raw(status, {"status": "failed", "msg": message, **more})


def extracted(url, markdown, status="success", status_code=200.0):
    reply = {"task_id": "t1", "status": status, "status_code": status_code, "url": url}
    return Raw(200, {**reply, "data": {"markdown": markdown}, "metadata": {"driver": "vx6"}})


ERRORS = [
    Failure("invalid", error(400, "Invalid request"), "rejected"),
    Failure("invalid, as detail", Raw(422, {"detail": [{"loc": ["body"]}]}), "rejected"),
    Failure("wrong key", error(401, "Unauthorized"), "access"),
    Failure("denied", error(403, "Forbidden"), "access"),
    *(
        Failure(message, error(402, message), "credit")
        for message in ("no budget", "limit reached", "trial expired", "trial quota finished")
    ),
    Failure("too fast", error(429, "Rate limit exceeded", retry_after=0), "rate"),
    Failure("collection failed", Raw(500, {"success": "false", "task_id": "t1", "message": "No."}), "vendor"),
    Failure("blocked", extracted("https://example.com/a", "Are you human?", "blocked"), "page", kind="fetch"),
    Failure("error page", extracted("https://example.com/a", "Gone", status_code=410), "page", kind="fetch"),
    Failure("blank page", extracted("https://example.com/a", " \n"), "page", kind="fetch"),
]


class Nimble(VendorEmulator):
    backend = "nimble"
    key_variable = "NIMBLE_API_KEY"

    def route(self, request):
        if request.headers.get("Authorization") != f"Bearer {self.key}":
            return error(401, "Unauthorized")
        routes = {"/v2/search": self._search, "/v2/extract": self._extract}
        if request.method != "POST" or request.path not in routes:
            return error(404, "Not found")
        return routes[request.path](request.json)

    def refuse(self, message):
        return error(400, message)

    def _search(self, body):
        check(body, ["query"], SEARCH_FIELDS.split())
        if body.get("search_depth", "standard") not in ("lite", "standard"):
            raise Invalid("unknown search_depth")
        pages = self.find(
            body["query"],
            include=domains(body.get("include_domains"), 50),
            exclude=domains(body.get("exclude_domains"), 50),
            since=day(body.get("start_date")),
            country=code(body.get("country"), "[A-Z]{2}"),
            language=code(body.get("locale"), "[a-z]{2}"),
        )
        rows = [
            {
                "url": page.url,
                "title": page.title,
                "description": page.text,
                "content": f"The whole page. {page.text}" if body.get("full_content") else "",
                "metadata": {"position": n, "entity_type": "OrganicResult", "country": "US", "locale": "en"},
                "additional_data": page.published and {"publish_date": page.published},
            }
            for n, page in enumerate(pages[: body.get("max_results", 3)], 1)
        ]
        answer = {"answer": self.answer(body["query"])} if body.get("include_answer") else {}
        return {"request_id": "r1", "total_results": len(rows), "results": rows, **answer}

    def _extract(self, body):
        check(body, ["url"], EXTRACT_FIELDS.split())
        page = self.fetch(body["url"])
        return (
            extracted(page.url, page.text) if page else extracted(body["url"], "Not found", status_code=404)
        )
