"""A service's error as a person would read it."""

import json
import re
from contextlib import suppress

_JSON_REPLY = re.compile(r"""[\[{]\s*["'{]""")
# Not parsed as JSON, since a long reply is stored cut short.
_MESSAGES = [
    re.compile(rf"""(["']){name}\1\s*:\s*(["'])(?P<text>(?:\\.|(?!\2)[^\\])+)""")
    for name in ("message", "detail", "error_description", "error", "msg", "title", "status")
]


def readable(error: str) -> str:
    """On one line, and with a JSON reply's message in place of the reply."""
    line = " ".join(error.split())
    start = _JSON_REPLY.search(line)
    if start:
        for pattern in _MESSAGES:
            if message := pattern.search(line, start.start()):
                line = line[: start.start()] + _unescaped(message["text"])
                break
    return line.rstrip(".: ")


def _unescaped(text: str) -> str:
    with suppress(ValueError):
        text = json.loads(f'"{text}"').encode(errors="replace").decode()
    return " ".join(text.split())
