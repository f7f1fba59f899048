"""Turning config into typed options, with refusals in the user's terms in place of pydantic's."""

from collections.abc import Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from evalcore.contracts.options import Options
from evalcore.errors import Refusal, suggest

T = TypeVar("T", bound=Options)


def validate(cls: type[T], config: Mapping[str, Any], group: str = "") -> T:
    """Typed options, or a refusal that names every wrong option as the user would type it."""
    try:
        return cls.model_validate(config)
    except ValidationError as error:
        messages: dict[str, str] = {}
        for problem in error.errors():
            path, siblings = _locate(cls, problem["loc"])
            option = ".".join([group, *path] if group else path)
            # A union gives one problem for each of its types, and the first says enough.
            messages.setdefault(option, _explain(problem, option, siblings))
        raise Refusal("\n".join(messages.values())) from None


def _locate(cls: type[BaseModel], location: tuple[int | str, ...]) -> tuple[list[str], list[str]]:
    """An error's location without pydantic's union labels, and the options that belong at its last step."""
    parts = [str(part) for part in location]
    path: list[str] = []
    siblings: list[str] = []
    options: type[BaseModel] | None = cls
    for part in parts:
        if options is None:
            break
        is_union_label = part == options.__name__ or "[" in part or "-" in part
        if is_union_label:
            continue
        path.append(part)
        siblings = list(options.model_fields)
        options = _nested_options(options, part)
    return path or parts, siblings


def _nested_options(options: type[BaseModel], name: str) -> type[BaseModel] | None:
    """The class of a field that holds options of its own."""
    if name not in options.model_fields:
        return None
    annotation = options.model_fields[name].annotation
    for choice in (annotation, *get_args(annotation)):
        if isinstance(choice, type) and issubclass(choice, BaseModel):
            return choice
    return None


def _explain(problem: ErrorDetails, option: str, siblings: list[str]) -> str:
    if problem["type"] == "extra_forbidden":
        return f"There is no option '{option}'. {suggest(str(problem['loc'][-1]), siblings)}"
    if problem["type"] == "missing":
        return f"'{option}' is needed. Add {option}=... to the command."
    if problem["type"] == "value_error":
        return f"{option}: {problem['ctx']['error']}"
    return f"{option}={problem['input']!r} is not allowed. {problem['msg']}."
