import re

from tests.emulators.failures import Failure
from tests.emulators.server import Raw
from tests.emulators.vendor import VendorEmulator, check, code, written


def error(status, message):
    return Raw(status, {"message": message, "statusCode": status})


ERRORS = [
    Failure("wrong key", error(403, "Unauthorized."), "access"),
    Failure("no credit", error(400, "Not enough credits"), "credit"),
    Failure("free plan", error(400, "Query pattern not allowed for free accounts."), "access"),
    Failure("invalid", error(400, "Missing query parameter"), "rejected"),
    Failure("too fast", error(429, "Too many requests"), "rate"),
    Failure("dead page", error(500, "Scraping failed."), "page", kind="fetch"),
    Failure("blank page", Raw(200, {"text": "", "credits": 2}), "page", kind="fetch"),
    Failure("server", error(503, "Service unavailable"), "vendor"),
    Failure("no organic section", Raw(200, {"searchParameters": {"q": "q"}, "credits": 1}), None),
]


class Serper(VendorEmulator):
    backend = "serper"
    key_variable = "SERPER_API_KEY"

    def route(self, request):
        if request.headers.get("X-API-KEY") != self.key:
            return error(403, "Unauthorized.")
        routes = {"/search": self._search, "/": self._scrape}
        if request.method != "POST" or request.path not in routes:
            return error(404, "Not found")
        return routes[request.path](request.json)

    def refuse(self, message):
        return error(400, message)

    def _search(self, body):
        check(body, ["q"], ["type", "num", "page", "gl", "hl", "location", "tbs", "autocorrect"])
        count = body.get("num", 10)
        read = " ".join(body["q"].split()[:32])  # Google ignores the rest
        include = re.findall(r"(?<!\S)site:(\S+)", read)
        if len(include) > 1 and read.count(" OR site:") < len(include) - 1:
            include = ["no.page.is.on.two.sites"]
        exclude = re.findall(r"(?<!\S)-site:(\S+)", read)
        pages = self.find(body["q"], include, exclude, country=code(body.get("gl"), "[a-z]{2}"))
        rows = [
            {
                "title": page.title,
                "link": page.url,
                "snippet": page.text,
                "position": n,
                "date": written(page, "%b %d, %Y"),
            }
            for n, page in enumerate(pages[:count], 1)
        ]
        return {"searchParameters": body, "organic": rows, "credits": 1 if count <= 10 else 2}

    def _scrape(self, body):
        check(body, ["url"], ["includeMarkdown"])
        if not (page := self.fetch(body["url"])):
            return error(500, "Scraping failed.")
        markdown = {"markdown": page.text} if body.get("includeMarkdown") else {}
        return {"text": page.text or "", **markdown, "metadata": {"title": page.title}, "credits": 2}
