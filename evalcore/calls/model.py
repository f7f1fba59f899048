"""A model as a service: its requests, what they should cost, and its probe."""

from contextlib import nullcontext

from evalcore.calls.http.connections import Connections
from evalcore.calls.limiter import Limiter
from evalcore.calls.models.client import ChatRequest
from evalcore.calls.models.clients import client_for
from evalcore.calls.models.prices import cost_at
from evalcore.calls.request import Outcome, Request
from evalcore.calls.service import RunContext, Service, WhileWaiting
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

    def _request(self, chat: ChatRequest) -> Request[Completion]:
        return Request(
            kind="chat",
            text=chat.question,
            deadline_s=self.model.timeout_s,
            send=lambda trace: self._client.complete(chat, self._connections, trace),
            cost_usd=lambda completion: completion.cost_usd,
            listed_usd=lambda: self._listed_usd(chat),
        )

    def _listed_usd(self, chat: ChatRequest) -> float | None:
        chars = sum(len(str(message.get("content") or "")) for message in chat.messages)
        return likely_cost_usd(self.model, chars)


def likely_cost_usd(model: Model, prompt_chars: int) -> float | None:
    usage = Usage(input_tokens=prompt_chars // CHARS_PER_TOKEN, output_tokens=_USUAL_OUTPUT_TOKENS)
    return cost_at(client_for(model).price(usage.input_tokens), usage)
