"""Which model to call, and how."""

import os
import re
from typing import Any, Literal

from pydantic import NonNegativeFloat, PositiveFloat, model_validator

from evalcore.contracts.backend import Variables
from evalcore.contracts.options import Options

# Known here so that a missing key is refused without importing litellm, which takes seconds.
_FAMILIES = {r"gpt-|o\d|chatgpt-": "openai", r"claude-": "anthropic"}
_KEYS = {
    "openai": ("OPENAI_API_KEY",),
    "anthropic": ("ANTHROPIC_API_KEY",),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    "openrouter": ("OPENROUTER_API_KEY",),
}


class TokenPrice(Options):
    """US dollars a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached: NonNegativeFloat | None = None


class Endpoint(Options):
    """An OpenAI-compatible endpoint that is used in place of the usual one when both variables are set."""

    base_url_env: str
    api_key_env: str


class Model(Options):
    name: str
    client: Literal["litellm", "http", "lexical"] = "litellm"
    api: Literal["chat", "responses"] = "chat"  # which of OpenAI's two APIs litellm uses
    params: dict[str, Any] = {}
    base_url: str | None = None
    api_key_env: Variables | None = None  # null for the provider's usual variable, [] for no key
    prefer: Endpoint | None = None
    rps: PositiveFloat | None = None
    timeout_s: PositiveFloat = 180
    price: TokenPrice | None = None  # null for litellm's price list

    incidental = frozenset({"client", "api_key_env", "prefer", "rps", "timeout_s", "price"})

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: object) -> object:
        value = {"name": value} if isinstance(value, str) else value
        if isinstance(value, dict) and value.get("name") == "lexical":
            return value | {"client": "lexical"}
        if isinstance(value, dict) and value.get("client") == "lexical":
            raise ValueError("the lexical client takes no other name. Use model=lexical, or another preset")
        return value

    @property
    def provider(self) -> str:
        """As far as the name tells. The `http` client speaks only OpenAI's protocol."""
        if self.client != "litellm":
            return "openai" if self.client == "http" else ""
        if "/" in self.name:
            return self.name.partition("/")[0]
        family = next((family for start, family in _FAMILIES.items() if re.match(start, self.name)), "")
        return family or ("openai" if self.base_url else "")

    def url(self) -> str | None:
        if self.base_url or self.provider != "openai":
            return self.base_url
        preferred = self._preferred()
        return os.environ.get(preferred.base_url_env if preferred else "OPENAI_BASE_URL", "").strip() or None

    def keys(self) -> list[tuple[str, ...]]:
        """The variables that may hold the key, where that is known without litellm."""
        if preferred := self._preferred():
            return [(preferred.api_key_env,)]
        names = _KEYS.get(self.provider) if self.api_key_env is None else self.api_key_env
        return [names] if names else []

    def account(self) -> tuple[str, ...]:
        """Models with the same account share one rate limit."""
        return (self.provider or self.name, self.url() or "", *(names[0] for names in self.keys()))

    def _preferred(self) -> Endpoint | None:
        if not self.prefer or self.base_url or self.provider != "openai":
            return None
        both = os.environ.get(self.prefer.base_url_env) and os.environ.get(self.prefer.api_key_env)
        return self.prefer if both else None
