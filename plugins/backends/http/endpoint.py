"""One endpoint of an API described in YAML: a template for the request, and how to read the reply."""

import re
from contextlib import suppress
from string import Template
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from evalcore import Fault, Response

from ..shared.reading import Expression, Reading, find


class Endpoint(Reading):
    url: str  # a full URL, or a path under `base_url`, which also replaces a full URL's host
    method: Annotated[Literal["GET", "POST"], BeforeValidator(lambda name: str(name).upper())] = "POST"
    request: dict[str, Any] = {}  # the JSON body of a POST, or the query string of a GET
    fault_if: dict[Fault, Expression] = {}  # each is tried on the reply's `status` and `body`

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
