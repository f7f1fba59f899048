"""A model as a service: its requests, what they should cost, and its probe."""

from contextlib import nullcontext

from pydantic_core import to_json

from evalcore.calls.http.connections import Connections
from evalcore.calls.limiter import Limiter
from evalcore.calls.models.client import ChatRequest
from evalcore.calls.models.clients import client_for
from evalcore.calls.models.prices import cost_at
from evalcore.calls.request import Outcome, Request
from evalcore.calls.service import RunContext, Service, WhileWaiting
from evalcore.calls.unpriced import Unpriced, unpriced_model
from evalcore.calls.vendor import EASY_QUESTION
from evalcore.contracts.model import Model
from evalcore.records import CallKind, Completion, Usage
from evalcore.text import CHARS_PER_TOKEN

_USUAL_OUTPUT_TOKENS = 200


class ModelService(Service):
    def __init__(self, model: Model, connections: Connections, limiter: Limiter, context: RunContext) -> None:
        super().__init__(model.name, model.rps, limiter, context)
        self.model = model
        self._client = client_for(model)
        self._connections = connections

    async def chat(self, chat: ChatRequest, while_waiting: WhileWaiting = nullcontext) -> Outcome[Completion]:
        return await self.send(self._request(chat), while_waiting)

    def probe_request(self, kind: CallKind) -> Request[Completion]:
        return self._request(
            ChatRequest([{"role": "user", "content": EASY_QUESTION}], question=EASY_QUESTION)
        )

    def unpriced(self, kind: CallKind) -> Unpriced:
        return unpriced_model(self.model)

    def _request(self, chat: ChatRequest) -> Request[Completion]:
        return Request(
            kind="chat",
            text=chat.question,
            deadline_s=self.model.timeout_s,
            send=lambda trace: self._client.complete(chat, self._connections, trace),
            cost_usd=lambda completion: completion.cost_usd,
            listed_usd=lambda: likely_cost_usd(self.model, [chat.messages, chat.tools]),
            estimated_usd=lambda completion: estimated_usd(
                self.model, [chat.messages, chat.tools], completion
            ),
        )


def likely_cost_usd(model: Model, prompt: object, output_tokens: int = _USUAL_OUTPUT_TOKENS) -> float | None:
    usage = Usage(input_tokens=_tokens_in(prompt), output_tokens=output_tokens)
    return cost_at(client_for(model).price(usage.input_tokens), usage)


def estimated_usd(model: Model, prompt: object, completion: Completion) -> float | None:
    """From the text of a reply that has no usage. If it has one, the text cannot tell what is missing."""
    if completion.usage:
        return None
    return likely_cost_usd(model, prompt, _tokens_in(completion.message))


def _tokens_in(data: object) -> int:
    """By bytes, since a character outside ASCII takes more of a token."""
    return len(to_json(data, fallback=str)) // CHARS_PER_TOKEN
