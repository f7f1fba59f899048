"""Telling whether two URLs name one page.

The scheme, a `www.` or mobile host, a default port, escapes, the fragment, a trailing slash, tracking fields
and the order of query fields make no difference.
"""

import base64
import re
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus

# `urlsplit` raises on a broken address, and finds no host in one without a scheme.
_URL = re.compile(
    r"(?:[a-z][a-z0-9+.-]*:(?=//))?(?://)?(?:[^/?#@]*@)?(?P<host>[^/?#]*)(?P<path>[^?#]*)\??(?P<query>[^#]*)",
    re.IGNORECASE,
)
_DEFAULT_PORT = re.compile(r"\.?(:80|:443)?$")
_SAME_SITE_LABELS = ("www", "m", "mobile")
_COUNTRY_SUFFIX = re.compile(r"\.(co|com|org|net|gov|edu|ac)\.[a-z]{2}$")
_TRACKING_FIELD = re.compile(
    r"(utm_\w*|srsltid|gclid|gclsrc|gad_source|gad_campaignid|gbraid|wbraid|dclid|fbclid|msclkid|msockid"
    r"|yclid|twclid|ttclid|igshid|igsh|mc_cid|mc_eid|mkt_tok|_ga|_gl|_hsenc|_hsmi|ref_src)(=|$)",
    re.IGNORECASE,
)
# Redirects that carry their target, each with the query field that holds it.
_OPEN_REDIRECTS = {
    r"google\.[a-z.]+/url": ("q", "url"),
    r"duckduckgo\.com/l": ("uddg",),
    r"lm?\.facebook\.com/l\.php": ("u",),
    r"bing\.com/ck/a": ("u",),
}
_CLOSED_REDIRECT = re.compile(
    r"vertexaisearch\.cloud\.google\.com/grounding-api-redirect/|news\.google\.com/(rss/)?(articles|read)/"
    r"|(baidu\.com/link|sogou\.com/link|google\.[a-z.]+/(url|goto)|bing\.com/ck/a)$|r\.search\.yahoo\.com/"
    r"|(t\.co|bit\.ly|tinyurl\.com|lnkd\.in|goo\.gl|ow\.ly|buff\.ly)/"
)


class Page(NamedTuple):
    """What is left of a URL without the parts that leave the page the same."""

    address: str  # the host and the path
    fields: tuple[str, ...]  # of the query, which often names the page

    @property
    def is_redirect(self) -> bool:
        """Whether it only leads on to another page, and does not say which."""
        return bool(_CLOSED_REDIRECT.match(self.address))


def page_of(url: str) -> Page:
    page = _parsed(url)
    target = _redirect_target(page)
    return _parsed(target) if target else page


def _parsed(url: str) -> Page:
    parts = _URL.match(url.strip())
    assert parts  # every group may be empty
    path = unquote(parts["path"]).rstrip("/")
    fields = [unquote_plus(field) for field in parts["query"].split("&") if field]
    naming_fields = [field for field in fields if not _TRACKING_FIELD.match(field)]
    return Page(_site(parts["host"]) + path, tuple(sorted(naming_fields)))


def _site(host: str) -> str:
    """A host without its default port, and without `www` or the `m` of a mobile site."""
    host = _DEFAULT_PORT.sub("", host.lower())
    with suppress(UnicodeError):
        host = host.encode("idna").decode()
    labels = host.split(".")
    owned = 3 if _COUNTRY_SUFFIX.search(host) else 2  # in mobile.de, "mobile" is the site's own name
    subdomains = [label for label in labels[:-owned] if label not in _SAME_SITE_LABELS]
    return ".".join(subdomains + labels[-owned:]).removeprefix("www.")


def _redirect_target(page: Page) -> str | None:
    for address, names in _OPEN_REDIRECTS.items():
        if not re.fullmatch(address, page.address):
            continue
        for field in page.fields:
            name, _, value = field.partition("=")
            target = _from_base64(value) if value.startswith("a1") else value
            if name in names and target.startswith(("http://", "https://")):
                return target
    return None


def _from_base64(value: str) -> str:
    """Bing writes a target as `a1` and then base64 with no padding."""
    try:
        return base64.urlsafe_b64decode(value.removeprefix("a1") + "==").decode()
    except ValueError:
        return ""
