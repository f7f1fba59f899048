"""What every vendor's emulator shares: a small web to search, and checks on requests."""

from typing import NamedTuple

from tests.emulators.server import Emulator


class Page(NamedTuple):
    url: str
    title: str | None
    text: str | None


PAGES = [
    Page("https://example.com/widgets", "Widget API", "A widget holds at most 50 items."),
    Page("https://example.com/gadgets", "Gadget API", "Gadgets are blue."),
]


class Invalid(Exception):
    """A request that the real service would not accept."""


def check(fields, required=(), optional=()):
    """Reject a request that lacks a required field or has an unknown one."""
    if not isinstance(fields, dict):
        raise Invalid("expected an object")
    if missing := set(required) - set(fields):
        raise Invalid(f"missing {sorted(missing)}")
    if unknown := set(fields) - set(required) - set(optional):
        raise Invalid(f"unknown {sorted(unknown)}")


class VendorEmulator(Emulator):
    """`search(query)`, `fetch(url)` and `answer(question)` say what the vendor finds. Tests replace them.

    A subclass puts that in its wire format in `route`, and gives the vendor's own errors in `refuse`.
    """

    backend = ""
    key_variable = ""

    def __init__(self):
        super().__init__()
        self.key = f"{self.backend}-key-0123456789"
        self.search = lambda query: PAGES
        self.fetch = lambda url: next((page for page in PAGES if page.url == url), None)
        self.answer = lambda question: "50"

    def env(self):
        key = {self.key_variable: self.key} if self.key_variable else {}
        return {f"{self.backend.upper()}_BASE_URL": self.url, **key}

    def handle(self, request):
        try:
            return self.route(request)
        except Invalid as error:
            return self.refuse(str(error))

    def route(self, request):
        raise NotImplementedError

    def refuse(self, message):
        raise NotImplementedError
