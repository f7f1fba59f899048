"""The tools that a YAML file describes, checked for gaps and against what the server offers."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationInfo, field_validator

from evalcore import Options, Refusal

from ..shared.templates import REQUIRED_PLACEHOLDER
from .tool import Tool


class Tools(Options):
    search: Tool | None = None
    fetch: Tool | None = None
    answer: Tool | None = None

    @field_validator("search", "fetch", "answer")
    @classmethod
    def _check_complete(cls, tool: Tool | None, info: ValidationInfo) -> Tool | None:
        if tool is None:
            return None
        kind = str(info.field_name)
        placeholder = REQUIRED_PLACEHOLDER[kind]
        if not tool.mentions(placeholder):
            raise ValueError(f"nothing would be asked. Put ${placeholder} in its `arguments`.")
        if kind == "search" and bool(tool.hits) == bool(tool.labels):
            raise ValueError("give either `hits`, a JMESPath into JSON, or `labels`, for hits in prose.")
        if kind == "answer" and not tool.answer:
            raise ValueError("add `answer: PATH`, such as `answer: text`.")
        if kind == "fetch" and tool.hits:
            raise ValueError("a fetch has no `hits`. Write its `fields` as paths from the top of the result.")
        return tool

    def by_kind(self) -> dict[str, Tool]:
        """The tools that are described."""
        return {kind: tool for kind, tool in self if tool}


def check_offered(
    vendor: str, kind: str, tool: Tool, arguments: Sequence[str], schemas: Mapping[str, Any]
) -> None:
    """Servers drop an argument that they do not know, so a misspelt one would pass unnoticed."""
    if tool.name not in schemas:
        raise Refusal(
            f"The server of '{vendor}' has no tool '{tool.name}'. "
            f"Set tools.{kind}.name to one of: {', '.join(schemas)}."
        )
    schema = schemas[tool.name]
    known = schema.get("properties")
    if not known or schema.get("additionalProperties"):
        return
    for name in arguments:
        if name not in known:
            raise Refusal(
                f"The tool '{tool.name}' of '{vendor}' has no argument '{name}'. "
                f"It takes: {', '.join(known)}."
            )
