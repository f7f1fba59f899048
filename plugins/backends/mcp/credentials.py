"""Finding an API key that was written into a server's description, which is saved with the results."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from urllib.parse import parse_qsl, urlsplit

_CREDENTIAL = re.compile(r"(authorization|api.?key|(^|[-_])key|token|secret|password)$", re.IGNORECASE)
_GENERATED = re.compile(r"(?=.*\d)[\w=-]{24,}")


def places_with_a_secret(url: str, command: Sequence[str], named: Mapping[str, str]) -> Iterator[str]:
    """`named` holds the headers and the environment."""
    parts = urlsplit(url)
    pairs = [*named.items(), *parse_qsl(parts.query)]
    for word, next_word in pairwise([*command, ""]):
        name, equals, value = word.partition("=")
        if equals:
            pairs.append((name, value))
        elif word.startswith("-"):
            pairs.append((word, next_word))
    for name, value in pairs:
        if value and _CREDENTIAL.search(name) and "$key" not in value:
            yield f"the value of {name}"
    if "$key" not in url and any(_GENERATED.fullmatch(segment) for segment in parts.path.split("/")):
        yield "what looks like a key in the path of `base_url`"
