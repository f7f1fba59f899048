"""The values of `model.client`, with what a `Model` must know of each. Their code is in `calls/models`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ClientTraits:
    provider: str | None = None  # whose protocol and key it always uses; None if the model's name says
    only_model: str | None = None  # the one model that it serves, which no other client does


DEFAULT_CLIENT = "litellm"
CLIENT_TRAITS = {
    "litellm": ClientTraits(),
    "http": ClientTraits(provider="openai"),
    "lexical": ClientTraits(provider="", only_model="lexical"),
}
