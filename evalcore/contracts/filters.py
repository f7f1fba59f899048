"""Restrictions on a search, written once for every vendor."""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from typing import Any
from urllib.parse import unquote, urlsplit

from pydantic import field_validator

from evalcore.contracts.options import Options
from evalcore.dates import today, written_date
from evalcore.records import Hit

_WEB_SCHEME = re.compile(r"https?:/*", re.IGNORECASE)
_DOMAIN = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*")

_SPAN = re.compile(r"(\d{1,4})([dwy])")
_DAYS_IN = {"d": 1, "w": 7, "y": 365}


def host_of(url: str) -> str:
    """The host as a browser would read it, in small ASCII letters. It is empty if the URL has none."""
    address = url.strip().replace("\\", "/")
    if scheme := _WEB_SCHEME.match(address):
        address = "//" + address[scheme.end() :]
    elif "//" not in address.partition(".")[0]:
        address = "//" + address
    try:
        host = unquote(urlsplit(address).hostname or "")
        if not host.isascii():
            host = host.encode("idna").decode()
    except ValueError:
        return ""
    return host.lower().rstrip(".")


def is_within(host: str, domains: Iterable[str]) -> bool:
    """A domain covers its subdomains."""
    return any(host == domain or host.endswith(f".{domain}") for domain in domains)


def read_domain(text: str) -> str:
    """A domain as a user wrote it, with or without a scheme or `*.`."""
    bare = _WEB_SCHEME.sub("", text, count=1).removeprefix("*").removeprefix(".").rstrip("/")
    domain = host_of(bare)
    if re.search(r"[/:@?#\\]", bare) or not _DOMAIN.fullmatch(domain) or domain.startswith("-"):
        raise ValueError(f"'{text}' is not a domain. Write it as example.com, with no path or port")
    return domain


class Filters(Options):
    include_domains: tuple[str, ...] = ()  # a domain covers its subdomains
    exclude_domains: tuple[str, ...] = ()
    since: date | None = None  # the earliest day of publication; a span such as "30d" becomes a date
    country: str | None = None  # ISO 3166, such as GB
    language: str | None = None  # ISO 639, such as en

    @field_validator("include_domains", "exclude_domains", mode="before")
    @classmethod
    def _read_domains(cls, value: object) -> object:
        """Sorted, so that their order changes no key."""
        given = value if isinstance(value, list | tuple | set) else [value or ""]
        if not all(isinstance(text, str) for text in given):
            raise ValueError("give domains, such as [example.com,example.org]")
        texts = re.findall(r"[^\s,;]+", " ".join(map(str, given)))
        return tuple(sorted({read_domain(text) for text in texts}))

    @field_validator("since", mode="before")
    @classmethod
    def _read_since(cls, value: object) -> date | None:
        return read_since(value, today())

    @field_validator("country", mode="before")
    @classmethod
    def _read_country(cls, value: object) -> str | None:
        code = _two_letters(value, example="US or DE").upper()
        if code == "UK":
            raise ValueError("the code of the United Kingdom is GB")
        return code or None

    @field_validator("language", mode="before")
    @classmethod
    def _read_language(cls, value: object) -> str | None:
        return _two_letters(value, example="en or de").lower() or None

    def __bool__(self) -> bool:
        return any(value for _, value in self)

    def given(self) -> dict[str, Any]:
        """The filters that are set, as plain data."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def without(self, *names: str) -> "Filters":
        return self.model_copy(update={name: Filters.model_fields[name].default for name in names})

    def narrowed(self, other: "Filters") -> "Filters | None":
        """What passes both, or None if no domain is left. Our country and language win over the other's."""
        excluded = tuple(sorted({*self.exclude_domains, *other.exclude_domains}))
        included = {*self.include_domains, *other.include_domains}
        has_allow_list = bool(included)
        for allowed in (self.include_domains, other.include_domains):
            if allowed:
                included = {domain for domain in included if is_within(domain, allowed)}
        included = {domain for domain in included if not is_within(domain, excluded)}
        if has_allow_list and not included:
            return None
        return Filters.model_construct(
            include_domains=tuple(sorted(included)),
            exclude_domains=excluded,
            since=max((day for day in (self.since, other.since) if day), default=None),
            country=self.country or other.country,
            language=self.language or other.language,
        )

    def excludes(self, url: str) -> bool:
        return bool(self.exclude_domains) and is_within(host_of(url), self.exclude_domains)

    def can_check(self, hit: Hit) -> bool:
        """Whether a hit could be seen to break a filter. Its country and its language are never known."""
        return bool(self.include_domains or self.exclude_domains or (self.since and hit.published))

    def is_broken_by(self, hit: Hit) -> bool:
        if self.include_domains and not is_within(host_of(hit.url), self.include_domains):
            return True
        if self.since and hit.published and hit.published < self.since:
            return True
        return self.excludes(hit.url)


NO_FILTERS = Filters.model_construct()


def read_since(value: object, start: date) -> date | None:
    """A date, or a span that is counted back from `start`."""
    if value is None or value == "":
        return None
    text = str(value).strip()
    try:
        if span := _SPAN.fullmatch(text.lower()):
            return start - timedelta(days=int(span[1]) * _DAYS_IN[span[2]])
        if day := written_date(text.lower()):
            return day
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"'{text}' is neither a date such as 2026-01-31 nor a span such as 30d, 8w or 1y")


def _two_letters(value: object, example: str) -> str:
    if value is False:
        raise ValueError("YAML reads a bare `no` as false. Put it in quotes")
    text = "" if value is None else str(value).strip()
    if text and not re.fullmatch("[A-Za-z]{2}", text):
        raise ValueError(f"'{text}' is not a two-letter ISO code, such as {example}")
    return text


def same_page_key(url: str) -> str:
    """A URL without what vendors spell differently: its scheme, `www.`, fragment, tracking and last slash."""
    address, _, query = url.partition("#")[0].partition("?")
    host, _, path = address.split("://", 1)[-1].partition("/")
    fields = [field for field in query.split("&") if field and not field.startswith("utm_")]
    return f"{host.lower().removeprefix('www.')}/{path.rstrip('/')}?{'&'.join(fields)}"
