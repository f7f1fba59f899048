"""What a model's reply cost. Unknown is None, never zero."""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from evalcore.contracts.model import Model, TokenPrice
from evalcore.records import Usage


def model_cost(model: Model, usage: Usage | None) -> float | None:
    return cost_at(token_price(model, usage.input_tokens if usage else 0), usage)


def cost_at(price: TokenPrice | None, usage: Usage | None) -> float | None:
    if price is None or usage is None:
        return 0.0 if price and not price.input and not price.output else None
    cached = price.input if price.cached is None else price.cached
    fresh_tokens = usage.input_tokens - usage.cached_tokens
    return (
        fresh_tokens * price.input + usage.cached_tokens * cached + usage.output_tokens * price.output
    ) / 1e6


def token_price(model: Model, input_tokens: int = 0) -> TokenPrice | None:
    """The model's own `price`, else the one that litellm lists under exactly its name."""
    if model.price:
        return model.price
    entry = _listed(model)
    passed = [size for size in (272, 200, 128) if input_tokens > 1000 * size]
    tiers = [*(f"_above_{size}k_tokens" for size in passed), ""]

    def per_million(name: str) -> Any:
        return next((1e6 * entry[name + tier] for tier in tiers if entry.get(name + tier)), None)

    fresh, output = per_million("input_cost_per_token"), per_million("output_cost_per_token")
    if fresh is None or output is None:
        return None
    return TokenPrice(input=fresh, output=output, cached=per_million("cache_read_input_token_cost"))


def priced_by_tokens_alone(model: Model) -> bool:
    """Whether `model_cost` is the whole bill: no cache writes, hosted tools or service tiers."""
    extras = {"tools", "web_search_options", "service_tier"} & set(model.params)
    cache_writes = _listed(model).get("cache_creation_input_token_cost")
    return model.provider == "openai" and not extras and not cache_writes


def _listed(model: Model) -> dict[str, Any]:
    prices = _price_list()
    return prices.get(model.name) or prices.get(model.name.removeprefix(f"{model.provider}/")) or {}


@cache
def _price_list() -> dict[str, dict[str, Any]]:
    # Read as a file, because importing litellm takes seconds.
    spec = find_spec("litellm")
    path = Path((spec and spec.origin) or "").with_name("model_prices_and_context_window_backup.json")
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}
