"""The contract that every way of calling a model meets, so that the core treats them all alike."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, ClassVar

from evalcore.calls.http.connections import Connections
from evalcore.calls.models.listing import missing_list_warning, retirement_warning
from evalcore.calls.models.prices import own_price_warning, token_price
from evalcore.calls.trace import TryTrace
from evalcore.contracts.model import Model, TokenPrice
from evalcore.records import Call, Completion, Message


@dataclass(frozen=True)
class ChatRequest:
    messages: Sequence[Message]
    tools: Sequence[dict[str, Any]] = ()
    may_call_tools: bool = True  # false on a last turn, which still has to list the tools
    question: str = ""  # with `earlier_calls`, for a client that cannot read a prompt
    earlier_calls: Sequence[Call] = ()


class ModelClient(ABC):
    is_language_model: ClassVar[bool] = True  # false if it cannot call tools, judge or write questions
    in_process: ClassVar[bool] = False  # true if it has no reply to wait for, and so cannot be down

    def __init__(self, model: Model) -> None:
        self.model = model

    def problems(self) -> Iterable[str]:
        """Why it cannot call this model, as far as that is known without loading anything."""
        return ()

    def warnings(self) -> list[str]:
        """What the user should know before spending, such as that the model is about to retire."""
        found = [
            missing_list_warning(self.model),
            retirement_warning(self.model, date.today()),
            own_price_warning(self.model),
        ]
        return [warning for warning in found if warning]

    def price(self, input_tokens: int = 0) -> TokenPrice | None:
        """The price of a request of this size, or None if it is unknown."""
        return token_price(self.model, input_tokens)

    @abstractmethod
    def prepare(self) -> None:
        """Do what is slow before anything is timed. Raise `Refusal` if the model cannot be called."""

    @abstractmethod
    async def complete(self, request: ChatRequest, connections: Connections, trace: TryTrace) -> Completion:
        """One try, with no retries. A failure is a `CallError`."""

    @classmethod  # noqa: B027 - most clients hold nothing open
    async def close(cls) -> None:
        """Release what belongs to the event loop, which is about to end."""
