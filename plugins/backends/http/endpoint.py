"""One endpoint of an API described in YAML: a template for the request, and JMESPath for the reply."""

import math
import re
from contextlib import suppress
from string import Template
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from evalcore import CallError, Fault, Hit, Options, Reply, Response

from ..shared.notices import read_warnings
from .expressions import Expression, find


class Fields(Options):
    """Where each part of a hit is, within one row."""

    url: Expression = "url"
    title: Expression = "title"
    text: Expression = "text"


class Endpoint(Options):
    url: str
    method: Annotated[Literal["GET", "POST"], BeforeValidator(lambda name: str(name).upper())] = "POST"
    request: dict[str, Any] = {}  # the JSON body of a POST, or the query string of a GET
    hits: Expression | None = None
    fields: Fields = Fields()
    empty_if: Expression | None = None  # true of a reply that says "no hits" by leaving them out
    answer: Expression | None = None
    cost_usd: Expression | None = None
    credits: Expression | None = None
    warnings: Expression | None = None
    fault_if: dict[Fault, Expression] = {}  # each is tried on the reply's `status` and `body`

    incidental = frozenset({"warnings"})
    omitted_at_default = frozenset({"fault_if"})

    @property
    def host(self) -> str:
        """The start of a full URL, which is never a template: no query may choose where secrets go."""
        match = re.match(r"https?://[^/?#$\s]+(?=[/?]|$)", self.url)
        return match[0] if match else ""

    def mentions(self, placeholder: str) -> bool:
        return placeholder in Template(f"{self.url} {self.request}").get_identifiers()

    def is_at(self, path: str) -> bool:
        """Whether a request to this path was made from this endpoint's `url`."""
        fixed_parts = re.split(r"\$\w+|\$\{\w+\}", self.url.removeprefix(self.host))
        return re.fullmatch("[^/?&]*".join(map(re.escape, fixed_parts)), path) is not None

    def fault(self, response: Response) -> Fault | None:
        reply = {"status": response.status, "body": response.body}
        for fault, expression in self.fault_if.items():
            with suppress(ValueError):  # a function was given a field that this reply lacks
                if find(expression, reply):
                    return fault
        return None

    def reply(self, data: Any, hits: list[Hit], answer: Any = "") -> Reply:
        return Reply(
            hits=hits,
            answer=answer,
            cost_usd=_amount(self.cost_usd, data),
            credits=_amount(self.credits, data),
            warnings=_warnings(self.warnings, data),
        )

    def rows(self, data: Any) -> list[Any]:
        """Only an empty list, or a reply that `empty_if` knows, is "no hits". Anything else has changed."""
        if self.empty_if and find(self.empty_if, data):
            return []
        rows = find(self.hits, data)
        if not isinstance(rows, list):
            raise unexpected_shape("hits", self.hits, "list")
        if rows and not any(find(self.fields.url, row) for row in rows):
            raise unexpected_shape("fields.url", self.fields.url, "URL")
        return rows

    def hit(self, row: Any, url: str = "") -> Hit:
        return Hit(
            url=find(self.fields.url, row) or url,
            title=find(self.fields.title, row),
            text=find(self.fields.text, row),
        )


def unexpected_shape(option: str, expression: str | None, wanted: str) -> CallError:
    finding = f"`{option}: {expression}` found no {wanted}"
    return CallError(Fault.VENDOR, f"the reply has an unexpected shape: {finding}")


def _warnings(expression: str | None, data: Any) -> tuple[str, ...]:
    try:
        return read_warnings(find(expression, data))
    except ValueError:  # a function such as join() was given null, because this reply has no warnings
        return ()


def _amount(expression: str | None, data: Any) -> float | None:
    """An amount that cannot be read is unknown, and is no reason to lose the hits."""
    try:
        amount = float(find(expression, data))
    except (TypeError, ValueError):
        return None
    return amount if 0 <= amount < math.inf else None
