"""A small client for servers that speak OpenAI's Chat Completions."""

from collections.abc import Iterable
from typing import Any

from evalcore.calls.http.connections import Connections, tls
from evalcore.calls.http.session import HttpSession
from evalcore.calls.models.client import ChatRequest, ModelClient
from evalcore.calls.models.completions import model_fault, read_completion
from evalcore.calls.trace import TryTrace
from evalcore.contracts.backend import Response
from evalcore.errors import Fault
from evalcore.records import Completion
from evalcore.secrets import read_api_key


class HttpClient(ModelClient):
    def problems(self) -> Iterable[str]:
        if self.model.api == "responses":
            yield f"The model '{self.model.name}' uses the Responses API, which needs client=litellm."

    def prepare(self) -> None:
        self.price()
        tls()

    async def complete(self, request: ChatRequest, connections: Connections, trace: TryTrace) -> Completion:
        model = self.model
        base = (model.url() or "https://api.openai.com/v1").rstrip("/")
        api_key = read_api_key(*model.keys() or [()])
        headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
        session = HttpSession(connections, trace, lambda path, _: base + path, headers, _fault)
        body: dict[str, Any] = {"model": model.name.removeprefix("openai/"), "messages": request.messages}
        body |= {"tools": request.tools or None} | model.params
        body = {name: value for name, value in body.items() if value is not None}
        return read_completion(model, await session.post("/chat/completions", body))


def _fault(response: Response) -> Fault | None:
    return None if response.status == 200 else model_fault(response.status, str(response.body))
