"""The client that `model.client` names. The two that need no litellm are here."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from evalcore.calls.http import Connections, post_unjudged, tls
from evalcore.calls.models.client import (
    ChatRequest,
    ModelClient,
    chat_messages,
    chat_options,
    read_completion,
    read_failure,
)
from evalcore.calls.models.litellm_client import LitellmClient
from evalcore.calls.models.prices import listed
from evalcore.calls.request import TryTrace
from evalcore.contracts.matching import words
from evalcore.contracts.model import Model, TokenPrice
from evalcore.records import Completion
from evalcore.secrets import read_api_key

_OPENAI_URL = "https://api.openai.com/v1"

_STEM_LETTERS = 5  # so that "compressed" matches "compression"
_RANK_DISCOUNT = 0.8
# Rare in documents, so they would pass for telling words.
_ASKING = frozenset({"what", "which", "who", "when", "where", "why", "how", "do", "does", "did", "i", "my"})
# A blank line, or a closing mark before a capital. An initial, as in "John F. Kennedy", ends nothing.
_BREAK = re.compile(r"\n\s*\n|(?<=[.!?])(?<!\b[A-Z]\.)\s+(?=[\"'“(]?[A-ZÀ-ÞА-Я])|(?<=[。！？])")


def client_for(model: Model) -> ModelClient:
    clients: dict[str, type[ModelClient]] = {
        "litellm": LitellmClient,
        "http": HttpClient,
        "lexical": LexicalClient,
    }
    return clients[model.client](model)


class HttpClient(ModelClient):
    """For servers that speak OpenAI's Chat Completions."""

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
        url = (self.model.url() or _OPENAI_URL).rstrip("/") + "/chat/completions"
        response = await post_unjudged(connections, trace, url, self._headers(), self._body(request))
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


class LexicalClient(ModelClient):
    """A reader with no LLM: it picks the retrieved sentence that best matches the question."""

    is_language_model = False
    in_process = True

    def warnings(self) -> list[str]:
        return []

    def price(self, input_tokens: int = 0) -> TokenPrice:
        return TokenPrice(input=0, output=0)

    def prepare(self) -> None:
        """There is nothing to load."""

    async def complete(self, request: ChatRequest, connections: Connections, trace: TryTrace) -> Completion:
        passages: list[str] = []
        for call in request.earlier_calls:
            if call.answer:
                passages.append(call.answer)
            else:
                passages.extend(hit.text for hit in call.seen)
        message = {"role": "assistant", "content": pick(request.question, passages)}
        return Completion(message=message, cost_usd=0)


def pick(question: str, passages: Sequence[str]) -> str:
    """The sentence that shares the most words with the question, or "" if there is no text.

    Rare words count for more, and so do the passages that the search ranked higher.
    """
    ranks: dict[str, int] = {}
    for rank, text in enumerate(passages):
        for sentence in filter(str.strip, _BREAK.split(text)):
            ranks.setdefault(" ".join(sentence.split()), rank)
    asked = _stems(question) - _ASKING
    shared = {sentence: asked & _stems(sentence) for sentence in ranks}
    holders = Counter(stem for stems in shared.values() for stem in stems)

    def merit(sentence: str) -> float:
        # fsum, because a set's order changes between processes and must not break a tie.
        overlap = math.fsum(math.log(1 + len(ranks) / holders[stem]) for stem in shared[sentence])
        return overlap * _RANK_DISCOUNT ** ranks[sentence]

    return max(ranks, key=merit, default="")


@lru_cache(maxsize=8192)  # the same passages come back for many questions
def _stems(text: str) -> frozenset[str]:
    return frozenset(word[:_STEM_LETTERS] for word in words(text))
