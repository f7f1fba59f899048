"""Where the hits, the answer and the cost are in a reply, written in YAML as JMESPath."""

import math
from typing import Annotated, Any, TypeAlias

import jmespath
from jmespath.functions import Functions
from pydantic import AfterValidator

from evalcore import CallError, Fault, Hit, Options, Reply

from .fields import read_warnings


def find(expression: str | None, data: Any) -> Any:
    return jmespath.search(expression, data) if expression else None


def _checked(expression: str) -> str:
    try:
        tree = jmespath.compile(expression).parsed
    except ValueError:
        raise ValueError(f"{expression!r} is not JMESPath. Write a path such as data.results.") from None
    _check_functions(tree)
    return expression


def _check_functions(node: Any) -> None:
    """JMESPath itself checks a function only when it is called, which is after the request is paid for."""
    if node["type"] == "function_expression":
        _check_call(node["value"], len(node["children"]))
    for child in node["children"]:
        if isinstance(child, dict):
            _check_functions(child)


def _check_call(name: str, given: int) -> None:
    if name not in Functions.FUNCTION_TABLE:
        raise ValueError(f"JMESPath has no function {name}(). Check its spelling.")
    wanted = Functions.FUNCTION_TABLE[name]["signature"]
    too_few = given < len(wanted)
    too_many = given > len(wanted) and not wanted[-1].get("variadic")
    if too_few or too_many:
        raise ValueError(f"{name}() takes {len(wanted)} arguments in JMESPath, not {given}.")


Expression: TypeAlias = Annotated[str, AfterValidator(_checked)]


class Fields(Options):
    """Where each part of a hit is, within one row."""

    url: Expression = "url"
    title: Expression = "title"
    text: Expression = "text"
    published: Expression | None = None

    omitted_at_default = frozenset({"published"})


class Reading(Options):
    hits: Expression | None = None
    fields: Fields = Fields()
    empty_if: Expression | None = None  # true of a reply that says "no hits" by leaving them out
    answer: Expression | None = None
    cost_usd: Expression | None = None
    credits: Expression | None = None  # `price.credit` turns them into dollars
    warnings: Expression | None = None  # text, objects with a `message`, or a list of either

    incidental = frozenset({"warnings"})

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
            published=find(self.fields.published, row),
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
