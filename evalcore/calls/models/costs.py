"""What a model's reply says that it used, and what that cost. Unknown is None, never zero.

It reads OpenAI's Chat Completions and Responses, and Anthropic's Messages. Reasoning, cache reads, cache
writes and built-in searches are each counted once.
"""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from evalcore.calls.models.prices import MILLION, cost_at, listed, token_price
from evalcore.contracts.model import Model
from evalcore.contracts.options import lookup
from evalcore.records import Usage

_XAI_TICKS_PER_USD = 1e10

_LONG_CACHE_WRITE_FACTOR = 2  # of the input price
_UNPRICED_TOOLS = ("code_interpreter", "code_execution", "file_search", "image_generation")
_REGIONAL_FACTORS = {
    "eu.api.openai.com": "regional_processing_uplift_multiplier_eu",
    "us.api.openai.com": "regional_processing_uplift_multiplier_us",
}


@dataclass(frozen=True)
class Metered:
    """All in a reply that bears on its cost."""

    usage: Usage | None = None
    long_cache_write_tokens: int = 0  # of the cache writes, those that are kept for an hour or more
    searches: int | None = None  # by the provider's built-in tool; None if the reply does not say
    service_tier: str | None = None
    premiums: tuple[str, ...] = ()  # Anthropic's region and speed
    reported_usd: float | None = None
    model: str | None = None  # of an iteration that another model made
    iterations: tuple["Metered", ...] = ()  # Anthropic's steps, such as a compaction, each billed by itself


def read_metered(reply: Any) -> Metered:
    """It never fails: what is missing or malformed is unknown."""
    if not isinstance(reply, dict) or not isinstance(reply.get("usage"), dict):
        return Metered()
    whole = _metered(reply)
    iterations = tuple(_iterations(reply["usage"].get("iterations"), whole))
    if not iterations:
        return whole
    # The counts at the top leave out every step that is not the message itself.
    usages = [each.usage for each in iterations if each.usage]
    totals = {name: sum(getattr(usage, name) for usage in usages) for name in Usage.model_fields}
    return replace(whole, usage=Usage(**totals), iterations=iterations)


def _iterations(steps: object, whole: Metered) -> Iterator[Metered]:
    for step in steps if isinstance(steps, list) else ():
        if isinstance(step, dict) and (metered := _metered({"usage": step})).usage:
            model = step.get("model") if isinstance(step.get("model"), str) else None
            yield replace(metered, model=model, service_tier=whole.service_tier, premiums=whole.premiums)


def _metered(reply: Mapping[str, Any]) -> Metered:
    usage = reply["usage"]
    premiums = [usage.get("inference_geo"), usage.get("speed")]
    return Metered(
        usage=_tokens(usage),
        long_cache_write_tokens=_count(
            usage,
            "cache_creation.ephemeral_1h_input_tokens",
            "prompt_tokens_details.cache_creation_token_details.ephemeral_1h_input_tokens",
            "input_tokens_details.cache_write_tokens_details.ttl_12h_tokens",
        ),
        searches=_searches(reply),
        service_tier=reply.get("service_tier") or usage.get("service_tier"),
        premiums=tuple(name for name in premiums if isinstance(name, str)),
        reported_usd=_reported_usd(usage),
    )


def _tokens(usage: Mapping[str, Any]) -> Usage | None:
    input_tokens = _count(usage, "prompt_tokens", "input_tokens")
    output_tokens = _count(usage, "completion_tokens", "output_tokens")
    cached = _count(
        usage,
        "prompt_tokens_details.cached_tokens",
        "input_tokens_details.cached_tokens",
        "cache_read_input_tokens",
        "prompt_cache_hit_tokens",
    )
    written = _count(
        usage,
        "prompt_tokens_details.cache_write_tokens",
        "prompt_tokens_details.cache_creation_tokens",
        "input_tokens_details.cache_write_tokens",
        "cache_creation_input_tokens",
    )
    reasoning = _count(
        usage,
        "completion_tokens_details.reasoning_tokens",
        "output_tokens_details.reasoning_tokens",
        "reasoning_tokens",
    )
    is_anthropics = "prompt_tokens" not in usage and "input_tokens_details" not in usage
    if is_anthropics or cached + written > input_tokens:  # the cache is counted apart from the input
        input_tokens += cached + written
    if not input_tokens:  # litellm fills in zeros where the provider sent nothing
        return None

    # Some providers leave reasoning out of the output, and some then show it only in the total.
    uncounted = _count(usage, "total_tokens") - input_tokens - output_tokens
    if not reasoning and uncounted > 0 and not _count(usage, "prompt_tokens_details.web_search_requests"):
        reasoning = uncounted
    if reasoning == uncounted or reasoning > output_tokens:
        output_tokens += reasoning
    return Usage(
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cached_tokens=cached,
        cache_write_tokens=written,
        reasoning_tokens=reasoning,
    )


def _searches(reply: Mapping[str, Any]) -> int | None:
    if isinstance(reply.get("output"), list):
        return sum(1 for item in reply["output"] if _is_search(item))
    counted = _count(
        reply["usage"], "server_tool_use.web_search_requests", "prompt_tokens_details.web_search_requests"
    )
    return counted or None


def _is_search(item: object) -> bool:
    """Opening a page is a `web_search_call` too, but has no fee."""
    return lookup(item, "type") == "web_search_call" and lookup(item, "action.type") in ("search", None)


def _reported_usd(usage: Mapping[str, Any]) -> float | None:
    ticks = _number(usage, "cost_in_usd_ticks")
    if ticks is not None:
        return ticks / _XAI_TICKS_PER_USD
    usd = _number(usage, "cost")
    if usd is None:
        return _number(usage, "cost.total_cost")  # Perplexity's
    if not usage.get("is_byok"):
        return usd
    # With the user's own provider key, OpenRouter's `cost` is only its fee.
    providers_usd = _number(usage, "cost_details.upstream_inference_cost")
    return None if providers_usd is None else usd + providers_usd


def _count(usage: Mapping[str, Any], *paths: str) -> int:
    """The first count above 0 at any of these paths, or 0."""
    for path in paths:
        if count := _number(usage, path):
            return int(count)
    return 0


def _number(usage: Mapping[str, Any], path: str) -> float | None:
    value = lookup(usage, path)
    if type(value) not in (int, float):
        return None
    return float(value) if 0 <= value < 1e15 else None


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
    searches = _billed_searches(model, metered)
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


def _billed_searches(model: Model, metered: Metered) -> int | None:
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
