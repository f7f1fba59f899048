import random
from datetime import UTC, date, datetime

import pytest

from evalcore import Model
from evalcore.calls.models import litellm_internals
from evalcore.calls.models.clients import client_for
from evalcore.calls.models.costs import read_metered, reply_cost
from evalcore.calls.models.prices import in_force, retirement_warning
from tests.calls.models.asking import USAGE, ask, chat_reply

OWN = {"price": {"input": 3, "output": 15}}
WRITES = USAGE | {"prompt_tokens_details": {"cached_tokens": 300, "cache_write_tokens": 600}}


def reasoned(tokens, total):
    return USAGE | {"total_tokens": total, "completion_tokens_details": {"reasoning_tokens": tokens}}


def cost(name, usage, tier=None, **options):
    return reply_cost(Model(name=name, **options), read_metered({"usage": usage, "service_tier": tier}))


def test_reasoning_outside_the_completion_is_billed(server, either_client):
    server.reply = chat_reply(usage=reasoned(2000, 3010) | {"completion_tokens": 10})
    reply = ask(server.model(client=either_client, **OWN)).result
    assert (reply.cost_usd, reply.usage.output_tokens) == (pytest.approx(0.03315), 2010)


@pytest.mark.parametrize(
    ("usage", "output_tokens"),
    [
        (reasoned(40, 1100), 100),
        (reasoned(40, 1140), 140),
        (reasoned(2000, 1100), 2100),
        (USAGE | {"total_tokens": 1500}, 500),
    ],
)
def test_reasoning_is_counted_once(usage, output_tokens):
    assert read_metered({"usage": usage}).usage.output_tokens == output_tokens


@pytest.mark.parametrize(
    ("name", "usage", "tier", "options", "microdollars"),
    [
        ("gpt-5.6-sol", WRITES, None, {}, 100 * 5 + 300 * 0.5 + 600 * 6.25 + 100 * 30),
        ("gpt-5.6-sol", WRITES, None, OWN, 400 * 3 + 600 * 3.75 + 100 * 15),
        ("anthropic/unlisted", WRITES, None, OWN, 400 * 3 + 600 * 3.75 + 100 * 15),
        ("x/y", WRITES, None, {"price": OWN["price"] | {"cache_write": 10}}, 400 * 3 + 6000 + 100 * 15),
        ("gpt-5.6-sol", USAGE, "flex", {}, 4000),
        ("gpt-5.6-sol", USAGE, "priority", OWN, 9000),
        ("gpt-5.6-sol", USAGE, None, {"params": {"service_tier": "priority"}}, 16_000),
        ("gpt-5.6-sol", USAGE, "default", {"params": {"service_tier": "priority"}}, 8000),
        ("gpt-5.6-sol", USAGE, None, {"base_url": "https://eu.api.openai.com/v1"}, 8800),
        ("gpt-luna-latest", USAGE, None, {}, 150),
        ("dashscope/qwen-flash", USAGE, None, {}, 90),
        ("dashscope/qwen-flash", USAGE | {"prompt_tokens": 300_000}, None, {}, 75_200),
        ("openrouter/a/b", USAGE | {"cost": 0.25}, None, {}, 250_000),
        ("openrouter/a/b:free", USAGE | {"cost": 0}, None, {}, 0),
        ("openrouter/a/b", USAGE | {"cost": 0.25}, None, OWN, 4500),
        ("gpt-4.1", USAGE | {"cost": 0}, None, {}, 2800),
        ("xai/x", USAGE | {"cost_in_usd_ticks": 70_000}, None, {}, 7),
    ],
)
def test_what_a_reply_costs(name, usage, tier, options, microdollars):
    assert cost(name, usage, tier, **options) == pytest.approx(microdollars / 1e6)


def test_a_tier_that_has_no_listed_price_is_unknown():
    assert cost("gpt-4.1", USAGE, "flex") is None


def test_openrouters_fee_is_not_the_whole_cost_with_ones_own_provider_key(server):
    usage = USAGE | {"cost": 0.01, "is_byok": True}
    server.reply = chat_reply(usage=usage | {"cost_details": {"upstream_inference_cost": 0.2}})
    assert ask(server.model("openrouter/a/b")).result.cost_usd == pytest.approx(0.21)
    assert cost("openrouter/a/b", usage) is None


def test_anthropics_usage_costs_the_same_raw_and_through_litellm(server):
    usage = {
        "input_tokens": 100,
        "cache_read_input_tokens": 30,
        "cache_creation_input_tokens": 60,
        "cache_creation": {"ephemeral_5m_input_tokens": 40, "ephemeral_1h_input_tokens": 20},
        "output_tokens": 10,
        "inference_geo": "us",
    }
    server.reply = {"id": "m", "type": "message", "role": "assistant", "model": "m", "usage": usage}
    server.reply |= {"content": [{"type": "text", "text": "50"}], "stop_reason": "end_turn"}
    usd = pytest.approx(1.1 * (100 * 3 + 30 * 0.3 + 40 * 3.75 + 20 * 6 + 10 * 15) / 1e6)

    assert cost("claude-sonnet-4-6", usage) == usd
    assert ask(server.model("claude-sonnet-4-6")).result.cost_usd == usd


def test_gemini_is_billed_for_its_thoughts_and_its_search(server):
    candidate = {"content": {"role": "model", "parts": [{"text": "50"}]}, "finishReason": "STOP"}
    counts = {"promptTokenCount": 1000, "candidatesTokenCount": 60, "thoughtsTokenCount": 40}
    server.reply = {
        "candidates": [candidate | {"groundingMetadata": {"webSearchQueries": ["a", "b"]}}],
        "usageMetadata": counts | {"totalTokenCount": 1100},
    }
    model = server.model("gemini/gemini-2.5-pro", params={"web_search_options": {}})
    assert ask(model).result.cost_usd == pytest.approx(0.00225 + 0.035)


def test_every_size_tier_on_the_list_agrees_with_litellms_own_sum():
    litellm = litellm_internals.load()
    rng = random.Random(1)
    compared = 0
    for name, entry in litellm_internals.price_list().items():
        has_tiers = any(field.startswith("input_cost_per_token_above_") for field in entry)
        if not has_tiers or entry["litellm_provider"] not in ("openai", "anthropic", "gemini", "minimax"):
            continue
        for tokens in (rng.randrange(1, 30_000), 150_000, 260_000, 600_000):
            ours = cost(name, USAGE | {"prompt_tokens": tokens, "total_tokens": tokens + 100})
            if entry["mode"] == "chat" and ours is not None:
                theirs = litellm.cost_per_token(
                    name, tokens, 100, custom_llm_provider=entry["litellm_provider"]
                )
                assert ours == pytest.approx(sum(theirs)), (name, tokens)
                compared += 1
    assert compared > 50


@pytest.mark.parametrize(
    ("day", "hour", "usd"), [(4, 9, 2), (4, 10, 1), (4, 0, 1), (4, 1, 2), (9, 11, 2), (11, 9, 4)]
)
def test_prices_that_depend_on_the_time(day, hour, usd):
    windows = [{"hours_utc": ["10:00-01:00"], "weekdays": [1, 2, 3, 4, 5]}]
    entry = {
        "input_cost_per_token": 2,
        "off_peak_pricing": {"input_cost_per_token": 1, "windows": windows},
        "scheduled_pricing": [{"input_cost_per_token": 4, "effective_at": "2027-01-10T00:00:00Z"}],
    }
    assert in_force(entry, 0, datetime(2027, 1, day, hour, tzinfo=UTC))["input_cost_per_token"] == usd


@pytest.mark.parametrize(
    ("today", "words"),
    [(date(2026, 10, 16), "retires on 2027-01-14"), (date(2027, 1, 15), "retired on 2027-01-14")],
)
def test_a_model_near_or_past_its_end_gives_a_warning(today, words):
    warning = retirement_warning(Model(name="openai/gpt-4.1"), today)
    assert words in warning
    assert "successor is gpt-6-luna" in warning


def test_only_a_model_near_its_end_gives_a_warning():
    assert retirement_warning(Model(name="gpt-4.1"), date(2026, 10, 15)) is None
    assert "2027-01-14" in client_for(Model(name="gpt-4.1")).warnings()[0]
    for name in ("openai/unlisted", "lexical"):
        assert client_for(Model(name=name)).warnings() == []


def test_the_user_is_told_that_a_service_tier_scales_their_own_price():
    (warning,) = client_for(Model(name="gpt-6-luna", params={"service_tier": "flex"}, **OWN)).warnings()
    assert "0.5 times" in warning


def test_each_iteration_is_priced_at_its_own_size_and_model():
    def cost(*iterations):
        usage = {"input_tokens": 1, "output_tokens": 1, "iterations": list(iterations)}
        return reply_cost(Model(name="claude-sonnet-4-5"), read_metered({"usage": usage}))

    step = {"input_tokens": 150_000, "output_tokens": 0}  # two of them would pass the tier at 200,000
    assert cost(step, step) == pytest.approx(0.9)
    assert cost(step, step | {"model": "claude-opus-4-6"}) == pytest.approx(0.45 + 0.75)
    assert cost(step, step | {"model": "unlisted"}) is None
