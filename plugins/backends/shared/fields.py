"""What several backends need: fields that a reply may lack, its warnings, and settings in the environment."""

import json
import os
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


def read_warnings(*notices: Any) -> tuple[str, ...]:
    """One text for each distinct notice. Any shape is accepted, as an odd notice must not cost the hits."""
    texts: list[str] = []
    for notice in notices:
        if isinstance(notice, list):
            texts.extend(read_warnings(*notice))
        elif notice:
            texts.append(_as_text(notice))
    return tuple(dict.fromkeys(texts))


def _as_text(notice: Any) -> str:
    if isinstance(notice, str):
        return notice
    if not isinstance(notice, dict) or not notice.get("message"):
        return json.dumps(notice, ensure_ascii=False)
    label = notice.get("code") or notice.get("type")
    parts = [label, notice.get("path"), notice["message"]]
    return ": ".join(str(part) for part in parts if part)


def first_set(*variables: str) -> str | None:
    """The value of the first variable that is not blank."""
    for variable in variables:
        value = os.environ.get(variable, "").strip()
        if value:
            return value
    return None
