"""What a vendor says about a request that it served, such as that it ignored a field."""

import json
from typing import Any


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
