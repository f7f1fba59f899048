"""What every vendor's emulator shares: a small web to search, and checks on requests."""

import re
from datetime import date, datetime
from typing import NamedTuple
from urllib.parse import urlsplit

from tests.emulators.server import Emulator


class Page(NamedTuple):
    url: str
    title: str | None
    text: str | None
    published: str | None = None  # YYYY-MM-DD
    country: str = "US"
    language: str = "en"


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


def day(text, spelling="%Y-%m-%d"):
    """The date in a field that may be absent."""
    if text is None:
        return None
    try:
        return datetime.strptime(text, spelling).date()
    except (TypeError, ValueError):
        raise Invalid(f"{text!r} is not written as {spelling}") from None


def range_start(text, pattern=r"(.+)to(.+)", spelling="%Y-%m-%d"):
    """The first day of a range of dates, which needs both of its ends."""
    if text is None:
        return None
    match = re.fullmatch(pattern, text)
    if not match or day(match[1], spelling) > day(match[2], spelling):
        raise Invalid(f"{text!r} is not a range of dates")
    return day(match[1], spelling)


def domains(value, most=None):
    """The bare hosts in a field that may be absent."""
    if value is None:
        return []
    if not isinstance(value, list) or not all(re.fullmatch(r"\w[\w.-]*", host) for host in value):
        raise Invalid(f"{value!r} is not a list of hosts")
    if most and len(value) > most:
        raise Invalid(f"at most {most} domains")
    return value


def code(value, pattern):
    """A country or a language in the vendor's own spelling, in a field that may be absent."""
    if value is not None and not re.fullmatch(pattern, value):
        raise Invalid(f"unknown code {value!r}")
    return value


def one_list_only(include, exclude):
    if include and exclude:
        raise Invalid("an allow-list and a block-list do not go together")


def written(page, spelling):
    """A page's date as a vendor writes it."""
    return page.published and date.fromisoformat(page.published).strftime(spelling)


def _is_in(page, hosts):
    host = f".{urlsplit(page.url).hostname}"
    return any(host.endswith(f".{name}") for name in hosts)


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
        self.obeys_filters = True

    def find(self, query, include=(), exclude=(), since=None, country=None, language=None):
        """The pages of `search` that pass the filters. One with no date passes `since`."""
        pages = self.search(query)
        if not self.obeys_filters:
            return pages
        if include:
            pages = [page for page in pages if _is_in(page, include)]
        if exclude:
            pages = [page for page in pages if not _is_in(page, exclude)]
        if since:
            pages = [page for page in pages if not page.published or day(page.published) >= since]
        if country:
            pages = [page for page in pages if page.country == country.upper()]
        if language:
            pages = [page for page in pages if page.language == language.lower()]
        return pages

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
