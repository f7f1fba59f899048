"""What is seen of one try from outside, whichever client makes it."""

from dataclasses import dataclass, field

from pydantic_core import from_json, to_json

from evalcore.records import SentRequest
from evalcore.secrets import redact, without_url_password


@dataclass(slots=True)
class TryTrace:
    """The client fills in what it knows."""

    sent: list[SentRequest] = field(default_factory=list)
    status: int | None = None
    request_id: str = ""
    raw: str | None = None  # the last reply as it came
    waited_s: float | None = None  # for the network alone; None if the client cannot tell


def as_stored(sent: SentRequest, *, without_messages: bool) -> SentRequest:
    """A request with no secret in it. A chat's messages are stored apart, since they repeat the history."""
    body = sent.body
    if without_messages and isinstance(body, dict):
        body = {name: value for name, value in body.items() if name != "messages"}
    body = from_json(redact(to_json(body, fallback=str).decode()))
    return SentRequest(method=sent.method, url=redact(without_url_password(sent.url)), body=body)
