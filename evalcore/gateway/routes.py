"""What a route is given, and what it returns."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from pydantic_core import to_json

from evalcore.gateway.trial import Requester, ServedTrial


class BadRequest(Exception):
    """The agent's request cannot be read. The message is sent back to it."""


@dataclass(frozen=True)
class AgentRequest:
    trial: ServedTrial
    caller: Requester
    body: dict[str, Any]
    headers: Mapping[str, str]  # with names in small letters
    query: str = ""

    def text(self, name: str) -> str:
        value = self.body.get(name)
        if not isinstance(value, str) or not value.strip():
            raise BadRequest(f'"{name}" must be text that is not empty.')
        return value

    def texts(self, name: str) -> list[str]:
        """A field that is one text or several."""
        value = self.body.get(name) or []
        if isinstance(value, str):
            return [value]
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise BadRequest(f'"{name}" must be a list of texts.')
        return value

    def count(self, name: str) -> int | None:
        value = self.body.get(name)
        if value is not None and (type(value) is not int or value < 1):
            raise BadRequest(f'"{name}" must be a whole number above 0.')
        return value


@dataclass(frozen=True)
class AgentReply:
    body: bytes
    status: int = 200
    content_type: str = "application/json"


Route: TypeAlias = Callable[[AgentRequest], Awaitable[AgentReply]]


def json_reply(data: object, status: int = 200) -> AgentReply:
    return AgentReply(to_json(data), status)


def error_reply(status: int, message: str) -> AgentReply:
    """In a shape that the SDKs of OpenAI, Anthropic, Exa and Tavily all show."""
    error = {"type": "invalid_request_error", "message": message}
    return json_reply({"type": "error", "error": error, "detail": {"error": message}}, status)
