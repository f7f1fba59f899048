"""One endpoint of an API described in YAML: a template for the request, and JMESPath for the reply."""

import re
from collections.abc import Mapping
from string import Template
from typing import Annotated, Any, Literal, TypeAlias

import jmespath
from jmespath.functions import Functions
from pydantic import AfterValidator, BeforeValidator

from evalcore import CallError, Fault, Hit, Options, Reply


def _checked(expression: str) -> str:
    try:
        nodes: list[Any] = [jmespath.compile(expression).parsed]
    except ValueError:
        raise ValueError(f"{expression!r} is not JMESPath. Write a path such as data.results.") from None
    # JMESPath itself checks a function only when it is called, which is after the request is paid for.
    while nodes:
        node = nodes.pop()
        nodes += [child for child in node["children"] if isinstance(child, dict)]
        if node["type"] == "function_expression":
            _check_call(node["value"], len(node["children"]))
    return expression


def _check_call(name: str, given: int) -> None:
    if name not in Functions.FUNCTION_TABLE:
        raise ValueError(f"JMESPath has no function {name}(). Check its spelling.")
    wanted = Functions.FUNCTION_TABLE[name]["signature"]
    if given < len(wanted) or (given > len(wanted) and not wanted[-1].get("variadic")):
        raise ValueError(f"{name}() takes {len(wanted)} arguments in JMESPath, not {given}.")


Expression: TypeAlias = Annotated[str, AfterValidator(_checked)]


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

    @property
    def host(self) -> str:
        """The start of a full URL, which is never a template: no query may choose where the key goes."""
        match = re.match(r"https?://[^/?#$\s]+(?=[/?]|$)", self.url)
        return match[0] if match else ""

    def mentions(self, placeholder: str) -> bool:
        return placeholder in Template(f"{self.url} {self.request}").get_identifiers()

    def reply(self, data: Any, hits: list[Hit], answer: Any = "") -> Reply:
        cost_usd, credits = _amount(self.cost_usd, data), _amount(self.credits, data)
        return Reply(hits=hits, answer=answer, cost_usd=cost_usd, credits=credits)

    def rows(self, data: Any) -> list[Any]:
        """Only an empty list, or a reply that `empty_if` knows, is "no hits". Anything else has changed."""
        if self.empty_if and find(self.empty_if, data):
            return []
        rows = find(self.hits, data)
        if not isinstance(rows, list):
            raise self.changed("hits", self.hits, "list")
        if rows and not any(find(self.fields.url, row) for row in rows):
            raise self.changed("fields.url", self.fields.url, "URL")
        return rows

    def hit(self, row: Any, url: str = "") -> Hit:
        found = {name: find(expression, row) for name, expression in self.fields}
        return Hit(url=found["url"] or url, title=found["title"], text=found["text"])

    def changed(self, option: str, expression: str | None, wanted: str) -> CallError:
        finding = f"`{option}: {expression}` found no {wanted}"
        return CallError(Fault.VENDOR, f"the reply has an unexpected shape: {finding}")


def find(expression: str | None, data: Any) -> Any:
    return jmespath.search(expression, data) if expression else None


def filled(template: Any, values: Mapping[str, object]) -> Any:
    """The template with each `$name` replaced, in one pass: a value is never read as a template."""
    if isinstance(template, dict):
        return {name: filled(part, values) for name, part in template.items()}
    if isinstance(template, list):
        return [filled(part, values) for part in template]
    if not isinstance(template, str):
        return template
    if template.startswith("$") and template[1:] in values:
        return values[template[1:]]  # so that $count stays a number
    return Template(template).safe_substitute(values)


def _amount(expression: str | None, data: Any) -> float | None:
    """An amount that cannot be read is unknown, and is no reason to lose the hits."""
    try:
        amount = float(find(expression, data))
    except (TypeError, ValueError):
        return None
    return amount if 0 <= amount < float("inf") else None
