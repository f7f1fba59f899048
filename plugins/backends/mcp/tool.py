"""One tool of a server: a template for its arguments, and how to read its result.

A path starts at one of these: `text`, `blocks` (each text or resource that is JSON), `json` (the first of
those, else the structured content), `structured`, `meta` or `is_error`.
"""

import html
import json
import re
from contextlib import suppress
from string import Template
from typing import Any, Self

from pydantic import model_validator

from evalcore import Hit, Options, Reply

from ..shared.fields import field_at
from ..shared.reading import Expression, Reading, find, unexpected_shape
from .errors import ErrorRule, Pattern

_PARTS_OF_A_HIT = {"url", "title", "text", "published"}


class Labels(Options):
    """Hits in prose. Named groups give a hit's parts, and its text is what lies between the two matches."""

    start: Pattern
    end: Pattern | None = None  # without a match, the text runs to the next hit

    @model_validator(mode="after")
    def _check_groups(self) -> Self:
        groups = {*re.compile(self.start).groupindex, *re.compile(self.end or "").groupindex}
        if "url" not in groups or not groups <= _PARTS_OF_A_HIT:
            raise ValueError("name a group (?P<url>...). The other groups are title, text and published.")
        return self

    def rows(self, text: str, *, only_one: bool = False) -> list[dict[str, str]]:
        starts = list(re.finditer(self.start, text))
        if only_one:  # a page may well hold lines that look like labels
            starts = starts[:1]
        limits = [start.start() for start in starts[1:]] + [len(text)]
        return [
            self._row(start, text[start.end() : limit]) for start, limit in zip(starts, limits, strict=False)
        ]

    def _row(self, start: re.Match[str], rest: str) -> dict[str, str]:
        end = re.search(self.end, rest) if self.end else None
        if end is None:
            return {"url": "", "text": rest} | _groups(start)
        return {"url": "", "text": rest[: end.start()]} | _groups(start) | _groups(end)


class Tool(Reading):
    name: str
    arguments: dict[str, Any] = {}
    labels: Labels | None = None  # in place of `hits`, for a result in prose
    more_by_url: Expression | None = None  # a mapping from a hit's URL to further fields of its row
    unescape_html: bool = False  # for a server that writes & as &amp;
    errors: tuple[ErrorRule, ...] = ()  # tried before the server's

    def mentions(self, placeholder: str) -> bool:
        return placeholder in Template(str(self.arguments)).get_identifiers()

    def found_nothing(self, result: dict[str, Any]) -> bool:
        try:
            return bool(find(self.empty_if, result))
        except ValueError:  # a function was given null, as it may be when the result is an error
            return False

    def read_hits(self, result: dict[str, Any]) -> list[Hit]:
        if not self.labels:
            return [self._hit(self._completed(row, result)) for row in self.rows(result)]
        rows = self.labels.rows(result["text"])
        if not rows:
            raise unexpected_shape("labels.start", self.labels.start, "hit")
        return [self._hit(row) for row in rows]

    def read_page(self, result: dict[str, Any], url: str) -> Hit:
        if not self.labels:
            if find(self.fields.text, result) is None:
                raise unexpected_shape("fields.text", self.fields.text, "text")
            return self._hit(result, url)
        rows = self.labels.rows(result["text"], only_one=True)
        if not rows:
            raise unexpected_shape("labels.start", self.labels.start, "page")
        return self._hit(rows[0], url)

    def read_answer(self, result: dict[str, Any]) -> Reply:
        answer = find(self.answer, result)
        if answer is None:
            raise unexpected_shape("answer", self.answer, "text")
        if self.labels:
            rows = self.labels.rows(result["text"])
        else:
            rows = find(self.hits, result) or []
        return self.reply(result, [self._hit(row) for row in rows], answer)

    def _completed(self, row: Any, result: dict[str, Any]) -> Any:
        more = field_at(find(self.more_by_url, result), str(find(self.fields.url, row)))
        return more | row if isinstance(more, dict) else row

    def _hit(self, row: Any, url: str = "") -> Hit:
        hit = Hit(**row) if self.labels else self.hit(row, url)
        if not self.unescape_html:
            return hit
        return hit.model_copy(update={"title": html.unescape(hit.title), "text": html.unescape(hit.text)})


def readable(body: dict[str, Any]) -> dict[str, Any]:
    """A tool's result, or the protocol's error, as the document that the file's expressions read."""
    if "error" in body:
        texts = [f"MCP error {body['error']['code']}: {body['error']['message']}"]
    else:
        parts = [block.get("resource") or block for block in body["content"]]  # a resource is embedded text
        texts = [part["text"] for part in parts if "text" in part]
    blocks = []
    for text in texts:
        with suppress(ValueError, RecursionError):
            blocks.append(json.loads(text))
    return {
        "text": "\n".join(texts),
        "blocks": blocks,
        "json": blocks[0] if blocks else body.get("structuredContent"),
        "structured": body.get("structuredContent"),
        "meta": body.get("_meta"),
        "is_error": "error" in body or bool(body.get("isError")),
    }


def _groups(match: re.Match[str]) -> dict[str, str]:
    return {name: value for name, value in match.groupdict().items() if value is not None}
