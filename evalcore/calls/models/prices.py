"""The price of a model's tokens, the user's own or from litellm's list. Unknown is None, never zero."""

import re
from collections.abc import Mapping
from datetime import UTC, date, datetime
from typing import Any

from evalcore.calls.models import litellm_internals
from evalcore.contracts.model import Model, TokenPrice
from evalcore.records import Usage

_NOTICE_DAYS = 90

MILLION = 1e6

_INPUT = "input_cost_per_token"
_OUTPUT = "output_cost_per_token"
_CACHED = "cache_read_input_token_cost"
_CACHE_WRITE = "cache_creation_input_token_cost"
_SIZE_TIER = re.compile(rf"{_INPUT}_above_(\d+)k_tokens\b")
_STANDARD_TIERS = ("auto", "default", "standard", "standard_only", "on_demand", "scale")
_CLAUDE_WRITE_FACTOR = 1.25  # of the input price, for a Claude model that is not on the list

Entry = Mapping[str, Any]


def listed(model: Model) -> dict[str, Any]:
    """The entry under exactly this model's name, or an empty one. A similar name is never guessed at."""
    models = litellm_internals.price_list()
    bare_name = model.name.removeprefix(f"{model.provider}/")
    entry = models.get(model.name) or models.get(bare_name) or {}
    if "alias_of" in entry:
        return models.get(entry["alias_of"], {})
    return entry


def missing_list_warning(model: Model) -> str | None:
    if model.price or litellm_internals.price_list():
        return None
    return (
        f"The installed litellm has no price list that evalcore can read. The cost of '{model.name}' is "
        "unknown. Set the model's `price`, or install litellm 1.114."
    )


def retirement_warning(model: Model, today: date) -> str | None:
    entry = listed(model)
    try:
        last_day = date.fromisoformat(entry.get("deprecation_date") or "")
    except ValueError:
        return None
    if (last_day - today).days > _NOTICE_DAYS:
        return None
    if last_day < today:
        warning = f"The model '{model.name}' retired on {last_day}, by litellm's list, so its calls may fail."
    else:
        warning = (
            f"The model '{model.name}' retires on {last_day}, by litellm's list. "
            "After that, this sweep cannot be resumed or extended with it."
        )
    if successor := entry.get("successor_model"):
        warning += f" Its successor is {successor}."
    return warning


def cost_at(price: TokenPrice | None, usage: Usage | None) -> float | None:
    if price is None:
        return None
    if usage is None:
        is_free = price.input == 0 and price.output == 0
        return 0.0 if is_free else None
    cached_price = price.input if price.cached is None else price.cached
    write_price = price.input if price.cache_write is None else price.cache_write
    fresh_tokens = max(0, usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens)
    total = (
        fresh_tokens * price.input
        + usage.cached_tokens * cached_price
        + usage.cache_write_tokens * write_price
        + usage.output_tokens * price.output
    )
    return total / MILLION


def token_price(model: Model, input_tokens: int = 0, served_tier: str | None = None) -> TokenPrice | None:
    """The model's own `price`, or else its list price, for a request of this size.

    The service tier is the one that served the request, or else the one that `params` asks for.
    """
    entry = in_force(listed(model), input_tokens, datetime.now(UTC))
    tier = special_tier(served_tier or model.params.get("service_tier"))
    if model.price:
        return _own_price(model, model.price, entry, tier)
    return _list_price(entry, input_tokens, tier)


def special_tier(service_tier: object) -> str | None:
    """The name of a service tier that has prices of its own."""
    tier = str(service_tier or "default").lower()
    if tier in _STANDARD_TIERS:
        return None
    return "priority" if tier == "fast" else tier  # OpenAI has both names for it


def tier_factor(entry: Entry, tier: str | None, name: str = _INPUT) -> float | None:
    """How many times the standard price a service tier costs, or None if the list does not say."""
    if tier is None:
        return 1.0
    for known in (name, _INPUT):
        if entry.get(known) and entry.get(f"{known}_{tier}"):
            return float(entry[f"{known}_{tier}"] / entry[known])
    return None


def in_force(entry: Entry, input_tokens: int, now: datetime) -> Entry:
    """The entry with the prices that hold at this time, and for the range that this size is in."""
    for change in entry.get("scheduled_pricing") or []:
        if datetime.fromisoformat(change["effective_at"]) <= now:
            entry = {**entry, **change}
    for size_range in entry.get("tiered_pricing") or []:
        start = size_range.get("range", [0])[0]
        if start == 0 or input_tokens > start:
            entry = {**entry, **size_range}
    off_peak = entry.get("off_peak_pricing") or {}
    if any(_is_within(window, now) for window in off_peak.get("windows") or [off_peak]):
        entry = {**entry, **off_peak}
    return entry


def _is_within(window: Entry, now: datetime) -> bool:
    if "weekdays" in window and now.isoweekday() not in window["weekdays"]:
        return False
    spans = window.get("hours_utc")
    if not spans:
        return False
    if isinstance(spans, str):
        spans = [spans]
    time = now.strftime("%H:%M")
    for span in spans:
        start, end = span.split("-")
        passes_midnight = end <= start
        if start <= time < end or (passes_midnight and (time >= start or time < end)):
            return True
    return False


def _list_price(entry: Entry, input_tokens: int, tier: str | None) -> TokenPrice | None:
    size_suffix = _size_suffix(entry, input_tokens)

    def per_million(name: str) -> float | None:
        name_at_size = name + size_suffix
        if name_at_size not in entry:
            name_at_size = name
        if tier and f"{name_at_size}_{tier}" in entry:
            return float(MILLION * entry[f"{name_at_size}_{tier}"])
        factor = tier_factor(entry, tier, name)
        if entry.get(name_at_size) is None or factor is None:
            return None
        return float(MILLION * entry[name_at_size] * factor)

    input_price = per_million(_INPUT)
    output_price = per_million(_OUTPUT)
    if input_price and entry.get("mode") == "embedding":
        return TokenPrice(input=input_price, output=0)
    if not input_price or not output_price:  # the list also has 0 for a price that it does not know
        return None
    return TokenPrice(
        input=input_price,
        output=output_price,
        cached=per_million(_CACHED),
        cache_write=per_million(_CACHE_WRITE) or None,  # 0 stands for no surcharge
    )


def _size_suffix(entry: Entry, input_tokens: int) -> str:
    """How the names of the prices end, for the largest size that this request is above."""
    passed = []
    for thousands in _SIZE_TIER.findall(" ".join(entry)):
        if input_tokens > 1000 * int(thousands):
            passed.append(int(thousands))
    return f"_above_{max(passed)}k_tokens" if passed else ""


def _own_price(model: Model, price: TokenPrice, entry: Entry, tier: str | None) -> TokenPrice:
    """The user's price stands for the standard tier. The list gives only the proportions that it lacks."""
    cache_write = price.cache_write
    if cache_write is None:
        cache_write = price.input * _write_factor(model, entry)

    def at_tier(usd: float, name: str) -> float:
        return usd * (tier_factor(entry, tier, name) or 1)

    return TokenPrice(
        input=at_tier(price.input, _INPUT),
        output=at_tier(price.output, _OUTPUT),
        cached=None if price.cached is None else at_tier(price.cached, _CACHED),
        cache_write=at_tier(cache_write, _CACHE_WRITE),
    )


def _write_factor(model: Model, entry: Entry) -> float:
    if entry.get(_CACHE_WRITE) and entry.get(_INPUT):
        return float(entry[_CACHE_WRITE] / entry[_INPUT])
    if model.provider == "anthropic" or "claude" in model.name.lower():
        return _CLAUDE_WRITE_FACTOR
    return 1.0


def own_price_warning(model: Model) -> str | None:
    tier = special_tier(model.params.get("service_tier"))
    factor = tier_factor(listed(model), tier)
    if not model.price or factor in (None, 1):
        return None
    return (
        f"The `price` of '{model.name}' is taken to be that of the standard service tier. "
        f"Replies from the {tier} tier are counted at {factor:g} times that."
    )
