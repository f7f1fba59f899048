"""A small client for servers that speak OpenAI's Chat Completions."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import urlsplit

from evalcore.calls.http.connections import Connections, tls
from evalcore.calls.http.session import HttpSession
from evalcore.calls.models.chat_body import chat_messages, chat_options
from evalcore.calls.models.client import ChatRequest, ModelClient
from evalcore.calls.models.completions import read_completion, read_failure
from evalcore.calls.models.listing import listed
from evalcore.calls.trace import TryTrace
from evalcore.contracts.backend import Response
from evalcore.errors import CallError
from evalcore.records import Completion
from evalcore.secrets import read_api_key

_OPENAI_URL = "https://api.openai.com/v1"


class HttpClient(ModelClient):
    def problems(self) -> Iterable[str]:
        name = self.model.name
        if self.model.api == "responses":
            yield f"The model '{name}' uses the Responses API, which needs client=litellm."
        provider = self.model.named_provider or listed(self.model).get("litellm_provider", "openai")
        if provider != "openai" and self._goes_to_openai():
            yield (
                f"client=http would send the model '{name}' to OpenAI, which does not serve it. Use "
                "client=litellm, or set the model's base_url and api_key_env to an OpenAI-compatible server."
            )

    def prepare(self) -> None:
        self.price()
        tls()

    async def complete(self, request: ChatRequest, connections: Connections, trace: TryTrace) -> Completion:
        responses: list[Response] = []

        def keep(response: Response) -> None:
            """No reply is the session's to judge, because both clients must read it alike."""
            responses.append(response)

        base_url = (self.model.url() or _OPENAI_URL).rstrip("/")
        session = HttpSession(connections, trace, lambda path, _: base_url + path, self._headers(), keep)
        try:
            await session.post("/chat/completions", self._body(request))
        except CallError:
            if not responses:  # otherwise it only says that the reply is not JSON
                raise
        response = responses[-1]
        if 200 <= response.status < 300:
            return read_completion(self.model, response.body)
        return read_failure(self.model, request, response.status, trace.raw or "", response.headers)

    def _headers(self) -> dict[str, str]:
        api_key = read_api_key(*self.model.keys() or [()])
        return {"Authorization": f"Bearer {api_key}"} if api_key else {}

    def _body(self, request: ChatRequest) -> dict[str, Any]:
        options = chat_options(self.model, request)
        entry = listed(self.model)
        is_openais_reasoner = entry.get("litellm_provider") == "openai" and entry.get("supports_reasoning")
        if is_openais_reasoner and "max_tokens" in options:  # they refuse the older name
            options.setdefault("max_completion_tokens", options.pop("max_tokens"))
        name = self.model.name.removeprefix("openai/")
        return {"model": name, "messages": chat_messages(self.model, request), **options}

    def _goes_to_openai(self) -> bool:
        try:
            host = urlsplit(self.model.url() or _OPENAI_URL).hostname or ""
        except ValueError:  # a malformed address is refused elsewhere
            return False
        return host.endswith("api.openai.com")
