"""A model as a service, whether a solver or a judge asks it, or the user's own agent."""

import json
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace

from pydantic_core import to_json

from evalcore.calls.http import Connections, parse_json, post_unjudged
from evalcore.calls.limits import Limiter
from evalcore.calls.models.apis import (
    ANTHROPIC,
    OPENAI,
    Json,
    ModelApi,
    Provider,
    event_data,
    is_stream,
    objects,
    split_events,
)
from evalcore.calls.models.client import ChatRequest, check_reply, model_error
from evalcore.calls.models.clients import client_for
from evalcore.calls.models.costs import read_metered, reply_cost
from evalcore.calls.models.prices import cost_at, token_price
from evalcore.calls.request import CallOutcome, Request, TryTrace
from evalcore.calls.service import RunContext, Service, WhileWaiting
from evalcore.calls.unpriced import Unpriced, unpriced_model
from evalcore.calls.vendor import EASY_QUESTION
from evalcore.contracts.model import FLEX_TIMEOUT_S, Model
from evalcore.contracts.solver import OwnModel
from evalcore.errors import CallError, Fault
from evalcore.records import CallKind, Completion, Message, SentRequest, Usage
from evalcore.secrets import redact
from evalcore.text import CHARS_PER_TOKEN

_USUAL_OUTPUT_TOKENS = 200

_PRICED_FIELDS = ("service_tier", "web_search_options")


class ModelService(Service):
    def __init__(self, model: Model, connections: Connections, limiter: Limiter, context: RunContext) -> None:
        super().__init__(model.name, model.rps, limiter, context)
        self.model = model
        self._client = client_for(model)
        self._connections = connections

    async def chat(
        self, chat: ChatRequest, while_waiting: WhileWaiting = nullcontext
    ) -> CallOutcome[Completion]:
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


@dataclass(frozen=True)
class ModelRequest:
    api: ModelApi
    provider: Provider
    body: Json  # it names its model
    headers: Mapping[str, str] = field(default_factory=dict)  # those that are passed on
    query: str = ""  # of the URL, with its "?"

    @property
    def tools(self) -> list[Json]:
        return objects(self.body.get("tools"))

    def history(self) -> list[Message]:
        """Its messages as they are stored."""
        without_secrets = json.loads(redact(json.dumps(self.api.history(self.body))))
        return list(without_secrets)

    def model(self, options: OwnModel) -> Model:
        provider = self.provider
        prefix = "" if provider.name in (OPENAI.name, ANTHROPIC.name) else f"{provider.name}/"
        may_wait = self.body.get("service_tier") == "flex" and "timeout_s" not in options.model_fields_set
        model = Model(
            name=prefix + self.body["model"],  # as litellm's list has it
            base_url=provider.url(),
            api_key_env=(provider.api_key_variable,),
            rps=options.rps,
            timeout_s=FLEX_TIMEOUT_S if may_wait else options.timeout_s,
        )
        if token_price(model) is None:
            return model.model_copy(update={"price": options.price})
        return model


class ForwardingService(Service):
    """An agent's requests go on as it wrote them, under the usual policy.

    A streamed reply is read to its end before the agent gets any of it. So one that breaks off can be tried
    again, and one that the agent stops reading still has a price.
    """

    def __init__(self, model: Model, connections: Connections, limiter: Limiter, context: RunContext) -> None:
        super().__init__(f"the agent's model {model.name}", model.rps, limiter, context)
        self.model = model
        self._connections = connections
        self._latest: ModelRequest | None = None

    async def forward(self, request: ModelRequest, while_waiting: WhileWaiting) -> CallOutcome[Completion]:
        self._latest = request
        return await self.send(self._request(request), while_waiting)

    def unpriced(self, kind: CallKind) -> Unpriced:
        return unpriced_model(self.model, "solver.model")

    def probe_request(self, kind: CallKind) -> Request[Completion]:
        assert self._latest, "a probe follows a request"
        body = {"model": self._latest.body["model"], **self._latest.api.probe_body(EASY_QUESTION)}
        return self._request(replace(self._latest, body=body), text=EASY_QUESTION)

    def _request(self, request: ModelRequest, text: str = "") -> Request[Completion]:
        params = {name: request.body[name] for name in _PRICED_FIELDS if name in request.body}
        model = self.model.model_copy(update={"params": params | {"tools": request.tools}})
        return Request(
            kind="chat",
            text=text,
            deadline_s=model.timeout_s,
            send=lambda trace: self._complete(model, request, trace),
            cost_usd=lambda completion: completion.cost_usd,
            listed_usd=lambda: likely_cost_usd(model, request.body),
            estimated_usd=lambda completion: estimated_usd(model, request.body, completion),
        )

    async def _complete(self, model: Model, request: ModelRequest, trace: TryTrace) -> Completion:
        api = request.api
        body = api.body_to_send(request.body)
        url = request.provider.address(api.path + request.query)
        headers = {**request.headers, **request.provider.credentials()}
        try:
            response = await post_unjudged(self._connections, trace, url, headers, body)
        finally:
            options = {name: value for name, value in body.items() if name not in api.history_fields}
            trace.sent = [SentRequest(method="POST", url=url, body=options)]

        text = trace.raw or ""
        if not 200 <= response.status < 300:
            raise model_error(response.status, text, response.headers)
        try:
            return _read(model, api, text)
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            raise CallError(Fault.VENDOR, f"the reply has an unexpected shape: {text[:200]}") from error


def _read(model: Model, api: ModelApi, text: str) -> Completion:
    events = []
    if is_stream(text):
        events = [event_data(event) for event in split_events(text)]
        reply = api.assemble(events)
    else:
        reply = parse_json(text)

    metered = read_metered(reply)
    cost_usd = reply_cost(model, metered)
    for part in [*events, reply]:
        check_reply(part, cost_usd if metered.usage else 0)
    if reply is None:
        raise CallError(Fault.VENDOR, "the stream broke off")
    message, finish_reason = api.read(reply)
    return Completion(message=message, finish_reason=finish_reason, usage=metered.usage, cost_usd=cost_usd)
