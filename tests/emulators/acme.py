"""The invented service of docs/reference/plugins.md."""

from tests.emulators.server import Raw
from tests.emulators.vendor import VendorEmulator, check


class Acme(VendorEmulator):
    backend = "acme"
    key_variable = "ACME_API_KEY"

    def route(self, request):
        if request.headers.get("X-Api-Key") != self.key:
            return Raw(401, {"error": "Bad key"})
        match request.method, request.path:
            case "POST", "/v1/search":
                check(request.json, ["q", "limit"], ["depth"])
                pages = self.search(request.json["q"])[: request.json["limit"]]
                rows = [{"link": url, "name": title, "snippet": text} for url, title, text, *_ in pages]
                return {"data": {"results": rows}, "usage": {"dollars": 0.002}}
            case "GET", "/v1/page":
                check(request.query, ["address"])
                page = self.fetch(request.query["address"])
                return {"page": page and {"name": page.title, "markdown": page.text}}
            case "POST", "/v1/answer":
                check(request.json, ["question"])
                return {"data": {"text": self.answer(request.json["question"])}}
        return Raw(404, {"error": "Not found"})

    def refuse(self, message):
        return Raw(400, {"error": message})
