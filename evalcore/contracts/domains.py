"""The host that a URL leads to, and whether it lies in a domain."""

import re
from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

_WEB_SCHEME = re.compile(r"https?:/*", re.IGNORECASE)
_DOMAIN = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*")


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
