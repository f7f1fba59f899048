"""Which model to call, and how."""

import os
import re
from typing import Any, Literal

from pydantic import NonNegativeFloat, PositiveFloat, field_validator, model_validator

from evalcore.contracts.backend import Variables
from evalcore.contracts.options import Options, lookup
from evalcore.errors import suggest

CLIENTS = ("litellm", "http", "lexical")

# Known here so that a missing key is refused without loading a client, which can take seconds.
_FAMILIES = {r"gpt-|o\d|chatgpt-": "openai", r"claude-": "anthropic"}
_API_KEY_VARIABLES = {
    "openai": ("OPENAI_API_KEY",),
    "anthropic": ("ANTHROPIC_API_KEY",),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    "openrouter": ("OPENROUTER_API_KEY",),
}

FLEX_TIMEOUT_S = 900  # OpenAI's flex tier may keep a request waiting


class TokenPrice(Options):
    """US dollars a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached: NonNegativeFloat | None = None  # for input that is read from the provider's cache
    cache_write: NonNegativeFloat | None = None  # for input that is written to it


class Endpoint(Options):
    """An OpenAI-compatible endpoint that is used in place of the usual one when both variables are set."""

    base_url_env: str
    api_key_env: str


class Model(Options):
    name: str
    client: str = "litellm"
    api: Literal["chat", "responses"] = "chat"  # which of OpenAI's two APIs is used
    params: dict[str, Any] = {}
    base_url: str | None = None
    api_key_env: Variables | None = None  # null for the provider's usual variable, [] for no key
    prefer: Endpoint | None = None
    rps: PositiveFloat | None = None
    timeout_s: PositiveFloat = 180
    price: TokenPrice | None = None  # null for the list price
    prompt_cache: bool = True  # whether to ask for caching, where a provider has to be asked

    incidental = frozenset({"client", "api_key_env", "prefer", "rps", "timeout_s", "price", "prompt_cache"})
    omitted_at_default = frozenset({"prompt_cache"})

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: object) -> object:
        if isinstance(value, str):
            value = {"name": value}
        if not isinstance(value, dict):
            return value
        if lookup(value, "params.service_tier") == "flex":
            value = {"timeout_s": FLEX_TIMEOUT_S} | value
        if value.get("name") == "lexical":
            return value | {"client": "lexical"}
        if value.get("client") == "lexical":
            raise ValueError("the lexical client takes no other name. Use model=lexical, or another preset")
        return value

    @field_validator("client")
    @classmethod
    def _known_client(cls, client: str) -> str:
        if client not in CLIENTS:
            raise ValueError(f"there is no such client. {suggest(client, CLIENTS)}".removesuffix("."))
        return client

    @property
    def provider(self) -> str:
        """Whose protocol and API key are used, as far as the client and the name tell."""
        if self.client == "http":
            return "openai"
        if self.named_provider or self.client == "lexical":
            return self.named_provider
        return "openai" if self.base_url else ""

    @property
    def named_provider(self) -> str:
        """The provider that the name alone points to, or ""."""
        if "/" in self.name:
            return self.name.partition("/")[0]
        for pattern, provider in _FAMILIES.items():
            if re.match(pattern, self.name):
                return provider
        return ""

    def url(self) -> str | None:
        """The base URL that the user set, if any."""
        if self.base_url or self.provider != "openai":
            return self.base_url
        preferred = self._preferred()
        variable = preferred.base_url_env if preferred else "OPENAI_BASE_URL"
        return os.environ.get(variable, "").strip() or None

    def keys(self) -> list[tuple[str, ...]]:
        """The variables that may hold the API key, where that is known without loading the client."""
        if preferred := self._preferred():
            return [(preferred.api_key_env,)]
        variables = self.api_key_env
        if variables is None:
            variables = _API_KEY_VARIABLES.get(self.provider)
        return [variables] if variables else []

    def account(self) -> tuple[str, ...]:
        """Models with the same account share one rate limit."""
        first_variables = [variables[0] for variables in self.keys()]
        return (self.provider or self.name, self.url() or "", *first_variables)

    def _preferred(self) -> Endpoint | None:
        if not self.prefer or self.base_url or self.provider != "openai":
            return None
        both_are_set = os.environ.get(self.prefer.base_url_env) and os.environ.get(self.prefer.api_key_env)
        return self.prefer if both_are_set else None


def models_in(options: Options) -> list[Model]:
    """Those that a plugin has as options, such as a backend that searches through one."""
    return [value for _, value in options if isinstance(value, Model)]
