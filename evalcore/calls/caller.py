"""Every call goes through here, so that each account has one limiter and each service one state."""

from collections.abc import Callable, Sequence
from typing import Any, Self

from evalcore.calls.health import Health, Stopped
from evalcore.calls.http.connections import Connections
from evalcore.calls.limiter import Limiter
from evalcore.calls.models import litellm_client
from evalcore.calls.models.client import ChatRequest
from evalcore.calls.models.clients import client_for
from evalcore.calls.retry import Outcome, Request, Service
from evalcore.calls.vendor import ask_vendor, vendor_cost, vendor_wire
from evalcore.contracts.backend import Backend
from evalcore.contracts.model import Model
from evalcore.records import Completion, Message, Reply
from evalcore.settings import Settings

EASY_QUESTION = "What is the capital of France?"
_EASY_PAGE = "https://example.com/"


class Caller:
    """`share` is this process's part of each rate limit. A call raises `Stopped` if it may not start."""

    def __init__(self, settings: Settings, share: float = 1) -> None:
        self._settings, self._share = settings, share
        self._connections = Connections()
        self._healths: dict[str, Health] = {}
        self._limiters: dict[tuple[str, ...], Limiter] = {}
        self._services: dict[int, tuple[Backend | Model, Service]] = {}
        self.halted: str | None = None  # once set, no further try starts
        self.record_probe: Callable[[Request[Any], Outcome[Any]], None] | None = None  # set to allow probes

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._connections.close()
        await litellm_client.close()

    def health(self, of: Backend | Model) -> Health:
        return self._service(of).health

    async def vendor(
        self, backend: Backend, kind: str, text: str, *, count: int = 8, objective: str = ""
    ) -> Outcome[Reply]:
        def asking(text: str, objective: str) -> Request[Reply]:
            return Request(
                kind,
                text,
                backend.fetch_timeout_s if kind == "fetch" else backend.timeout_s,
                lambda trace: ask_vendor(
                    vendor_wire(self._connections, trace, backend), backend, kind, text, count, objective
                ),
                lambda reply: vendor_cost(backend, kind, count, reply),
            )

        service, request = self._service(backend), asking(text, objective)
        if kind not in service.probes:
            service.probes[kind] = asking(_EASY_PAGE if kind == "fetch" else EASY_QUESTION, "")
        outcome = await service.call(request)
        if outcome.value:  # the best probe is a request that has worked
            service.probes[kind] = request
        return outcome

    async def chat(
        self, model: Model, messages: Sequence[Message], tools: Sequence[dict[str, Any]]
    ) -> Outcome[Completion]:
        def asking(messages: Sequence[Message], tools: Sequence[dict[str, Any]]) -> Request[Completion]:
            request = ChatRequest(messages, tools)
            return Request(
                "chat",
                EASY_QUESTION,
                model.timeout_s,
                lambda trace: client_for(model).complete(request, self._connections, trace),
                lambda reply: reply.cost_usd,
            )

        service = self._service(model)
        if not service.probes:
            service.probes["chat"] = asking([{"role": "user", "content": EASY_QUESTION}], ())
        return await service.call(asking(messages, tools))

    def _service(self, of: Backend | Model) -> Service:
        if id(of) not in self._services:
            health = self._healths.setdefault(repr(of.essentials()), Health(of.name))
            limiter = self._limiters.setdefault(of.account(), Limiter(self._settings.backoff_s))

            def check() -> None:
                if reason := self.halted or health.stopped:
                    raise Stopped(reason)

            rps = of.rps and of.rps * self._share
            self._services[id(of)] = (
                of,
                Service(self._settings, health, limiter, rps, check, self.record_probe),
            )
        return self._services[id(of)][1]
