"""What is seen of one try from outside, whichever client makes it."""

from dataclasses import dataclass, field

from evalcore.records import SentRequest


@dataclass(slots=True)
class TryTrace:
    """The client fills in what it knows, without any API key."""

    sent: list[SentRequest] = field(default_factory=list)
    status: int | None = None
    request_id: str = ""
    raw: str | None = None  # the last reply as it came
    waited_s: float | None = None  # for the network alone; None if the client cannot tell
