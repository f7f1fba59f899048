"""Reading a field that a reply may lack, and writing lists into a query string."""

from collections.abc import Mapping
from typing import Any


def field_at(body: Any, *names: str) -> Any:
    """The value under these names, or None. An error's body may be anything, even a proxy's HTML."""
    for name in names:
        if not isinstance(body, dict):
            return None
        body = body.get(name)
    return body


def comma_joined(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields with each list as one value, for an API that takes `a,b` and not a repeated name."""
    joined = dict(fields)
    for name, value in fields.items():
        if isinstance(value, list):
            joined[name] = ",".join(map(str, value))
    return joined
