"""What must be known of a model API to pass a call on, price it and record it."""

import json
import os
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

from evalcore.calls.http.session import parse_json
from evalcore.records import Message

Json: TypeAlias = dict[str, Any]

_EVENT = re.compile(r".+?(?:\r?\n\r?\n|\Z)", re.DOTALL)


@dataclass(frozen=True)
class Provider:
    name: str
    usual_url: str
    api_key_header: str
    api_key_prefix: str = ""

    @property
    def api_key_variable(self) -> str:
        return f"{self.name.upper()}_API_KEY"

    @property
    def url_variables(self) -> tuple[str, ...]:
        """That of the provider's SDK, and that of litellm and LangChain."""
        return f"{self.name.upper()}_BASE_URL", f"{self.name.upper()}_API_BASE"

    def url(self) -> str:
        for variable in self.url_variables:
            if url := os.environ.get(variable, "").strip():
                return url.rstrip("/")
        return self.usual_url


OPENAI = Provider("openai", "https://api.openai.com/v1", "Authorization", "Bearer ")
ANTHROPIC = Provider("anthropic", "https://api.anthropic.com", "x-api-key")


class ModelApi(ABC):
    provider: ClassVar[Provider]
    path: ClassVar[str]  # after the provider's base URL
    history_fields: ClassVar[tuple[str, ...]]  # of a request

    @abstractmethod
    def probe_body(self, question: str) -> Json:
        """The simplest request, without its model."""

    @abstractmethod
    def history(self, body: Json) -> list[Message]:
        """A request's messages, in the shape in which they are stored."""

    @abstractmethod
    def assemble(self, events: list[Json]) -> Json | None:
        """The reply that a stream amounts to, or None if it broke off."""

    @abstractmethod
    def read(self, reply: Json) -> tuple[Message, str | None]:
        """A reply's message, and its finish reason as Chat Completions would word it."""

    def body_to_send(self, body: Json) -> Json:
        return body

    def reply_to_return(self, body: Json, text: str) -> str:
        return text


def is_stream(text: str) -> bool:
    return not text.lstrip().startswith(("{", "["))


def split_events(stream: str) -> list[str]:
    """Server-sent events, each with the blank line that ends it."""
    return _EVENT.findall(stream)


def event_data(event: str) -> Json:
    """The JSON object that an event carries, or an empty one."""
    lines = [line.removeprefix("data:") for line in event.split("\n") if line.startswith("data:")]
    data = parse_json("\n".join(lines))
    return data if isinstance(data, dict) else {}


def objects(value: object) -> list[Json]:
    """The objects in a list. An agent's request is recorded whatever its shape."""
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]


def text_of(content: object) -> str:
    """Content that is either text or a list of parts. Parts such as images are left out."""
    if isinstance(content, str):
        return content
    return "".join(str(part.get("text") or part.get("refusal") or "") for part in objects(content))


def message(role: object, content: object, tool_calls: list[Json] | None = None) -> Message:
    stored: Message = {"role": str(role), "content": text_of(content)}
    if tool_calls:
        stored["tool_calls"] = tool_calls
    return stored


def tool_call(call_id: object, name: object, arguments: object) -> Json:
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments, ensure_ascii=False)
    return {"id": str(call_id), "type": "function", "function": {"name": str(name), "arguments": arguments}}


def tool_result(call_id: object, content: object) -> Message:
    return message("tool", content) | {"tool_call_id": str(call_id)}
