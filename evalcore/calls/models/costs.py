"""What a model's reply cost, whichever client fetched it. Unknown is None, never zero.

Reasoning, cache reads, cache writes and built-in searches are each counted once.
"""

import os
from urllib.parse import urlsplit

from evalcore.calls.models.listing import listed
from evalcore.calls.models.prices import MILLION, cost_at, token_price
from evalcore.calls.models.usage import Metered
from evalcore.contracts.model import Model
from evalcore.contracts.options import lookup

_LONG_CACHE_WRITE_FACTOR = 2  # of the input price
_UNPRICED_TOOLS = ("code_interpreter", "code_execution", "file_search", "image_generation")
_REGIONAL_FACTORS = {
    "eu.api.openai.com": "regional_processing_uplift_multiplier_eu",
    "us.api.openai.com": "regional_processing_uplift_multiplier_us",
}


def reply_cost(model: Model, metered: Metered) -> float | None:
    """By the model's own `price`, or else as the provider reported it, or else by the list."""
    if metered.reported_usd and not model.price:
        return metered.reported_usd
    tokens_usd = _tokens_cost(model, metered)
    if tokens_usd is None:
        return metered.reported_usd  # a reported 0 is believed only where no price says otherwise
    tools_usd = _tools_cost(model, metered)
    if tools_usd is None:
        return None  # the tokens alone would make it look cheap
    return tokens_usd + tools_usd


def _tokens_cost(model: Model, metered: Metered) -> float | None:
    if metered.iterations:
        costs = [_tokens_cost(_model_of(each, model), each) for each in metered.iterations]
        return None if None in costs else sum(usd or 0 for usd in costs)
    usage = metered.usage
    price = token_price(model, usage.input_tokens if usage else 0, metered.service_tier)
    usd = cost_at(price, usage)
    if usd is None or price is None or usage is None:
        return usd
    long_surcharge = _LONG_CACHE_WRITE_FACTOR * price.input - (price.cache_write or price.input)
    usd += metered.long_cache_write_tokens * long_surcharge / MILLION
    if model.price:
        return usd
    entry = listed(model)
    if entry.get("output_cost_per_reasoning_token") and entry.get("output_cost_per_token"):
        surcharge = entry["output_cost_per_reasoning_token"] - entry["output_cost_per_token"]
        usd += usage.reasoning_tokens * surcharge
    return float(usd * _premium_factor(model, metered) + entry.get("input_cost_per_request", 0))


def _model_of(iteration: Metered, asked: Model) -> Model:
    """An iteration may name another model, such as an adviser, which is billed at its own list price."""
    if iteration.model and not asked.price:
        return asked.model_copy(update={"name": iteration.model})
    return asked


def _premium_factor(model: Model, metered: Metered) -> float:
    """What a chosen region or speed multiplies the list price by."""
    entry = listed(model)
    factor = 1.0
    for premium in metered.premiums:
        factor *= entry.get("provider_specific_entry", {}).get(premium, 1)
    host = urlsplit(model.url() or "").hostname
    if host in _REGIONAL_FACTORS:
        factor *= entry.get(_REGIONAL_FACTORS[host], 1)
    if model.provider == "vertex_ai":
        location = model.params.get("vertex_location") or os.environ.get("VERTEXAI_LOCATION")
        if location != "global":
            factor *= entry.get("regional_endpoint_uplift_multiplier", 1)
    return factor


def _tools_cost(model: Model, metered: Metered) -> float | None:
    """The fees for the provider's built-in tools."""
    if any(kind.startswith(_UNPRICED_TOOLS) for kind in _tool_types(model)):
        return None
    searches = _searches(model, metered)
    if searches == 0:
        return 0.0
    entry = listed(model)
    size = lookup(model.params, "web_search_options.search_context_size") or "medium"
    fee = lookup(entry, f"search_context_cost_per_query.search_context_size_{size}")
    if searches is None or not fee or model.price:  # a price of the user's own is for tokens
        return None
    if "gemini" in model.name and entry.get("web_search_billing_unit") != "per_query":
        return float(fee)
    return float(searches * fee)


def _searches(model: Model, metered: Metered) -> int | None:
    if metered.searches is not None:
        return metered.searches
    has_search_tool = any(kind.startswith("web_search") for kind in _tool_types(model))
    if not has_search_tool and "web_search_options" not in model.params:
        return 0
    if model.provider == "anthropic":  # it counts every search, so there was none
        return 0
    if "-search-" in model.name or model.provider == "perplexity":  # they charge for one in each request
        return 1
    return None


def _tool_types(model: Model) -> list[str]:
    return [str(lookup(tool, "type")) for tool in model.params.get("tools") or []]
