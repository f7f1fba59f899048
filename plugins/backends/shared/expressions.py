"""JMESPath expressions, which say where something is in a reply."""

from typing import Annotated, Any, TypeAlias

import jmespath
from jmespath.functions import Functions
from pydantic import AfterValidator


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
