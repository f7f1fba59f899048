"""Telling whether two URLs name one page."""

import re
from urllib.parse import unquote

_URL = re.compile(r"(?:[a-z][a-z0-9+.-]*://)?(?:www\.)?([^/?#]*)([^?#]*)\??([^#]*)", re.IGNORECASE)


def page_parts(url: str) -> tuple[str, list[str]]:
    """A URL's host with its path, and its sorted query fields, which often name the page.

    The scheme, `www.`, the host's case, a trailing slash and the fragment leave the page the same.
    """
    parts = _URL.match(url.strip())
    assert parts  # every group may be empty
    host, path, query = parts.groups()
    return host.lower() + unquote(path).rstrip("/"), sorted(map(unquote, filter(None, query.split("&"))))
