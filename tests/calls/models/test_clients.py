import math
import os

import pytest

import evalcore
from evalcore.calls.models.client import model_error
from evalcore.calls.models.clients import client_for
from evalcore.contracts.model import CLIENTS, Model
from tests.emulators.openai import error
from tests.scenarios import researcher, row

pytestmark = pytest.mark.usefixtures("no_reports")

both_clients = pytest.mark.parametrize("client", ["model.client=litellm", "model.client=http"])


@both_clients
@pytest.mark.parametrize(
    ("overrides", "usd"),
    [
        (["model.price={input:2,cached:0.2,output:10}"], 0.00156),
        (["model=gpt-4.1"], (200 * 2 + 800 * 0.5 + 100 * 8) / 1e6),
        (["model.name=openai/gpt-5.7-nova", "max_cost_usd=null"], math.nan),
    ],
)
def test_cached_tokens_are_billed_once_and_an_unlisted_model_is_unknown(
    openai, questions, client, overrides, usd
):
    openai.usage = {"input": 1000, "cached": 800, "output": 100}
    evalcore.run([*questions(1), "vendor=none", "judge=exact", client, *overrides])
    assert row()["model_cost_usd"] == pytest.approx(usd, nan_ok=True)


@both_clients
def test_a_reply_without_usage_has_an_unknown_cost(openai, questions, client):
    openai.usage = None
    evalcore.run([*questions(1), "vendor=none", "judge=exact", client])
    assert math.isnan(row()["model_cost_usd"])


@both_clients
@pytest.mark.parametrize("status", [402, 429])
def test_no_credit_stops_early_and_is_not_a_score(cli, exa, openai, questions, client, status):
    openai.sabotage = lambda request: error(status, "insufficient_quota", "You exceeded your current quota")
    result = cli(*questions(50), "vendor=exa", "judge=exact", client, "concurrency=2")
    assert (result.code, row()["scored"], row()["unscored"]) == (1, 0, 50)
    assert result.err.count("Add credit") == 1
    assert "evalcore resume sweep" in result.err
    assert len(exa.requests) <= 4

    openai.sabotage = lambda request: None
    assert cli("resume", "sweep", "concurrency=16", "max_lag_ms=null").code == 0
    assert (row()["score"], len(exa.requests)) == (1, 50)


@pytest.mark.parametrize("model", ["gpt-4.1", "gpt-5.6-sol"])
def test_litellm_makes_no_hidden_retry(cli, openai, questions, model):
    openai.sabotage = lambda request: error(500, "server_error") if "widget" in str(request.json) else None
    assert cli(*questions(1), "vendor=none", "judge=exact", f"model={model}", "retries=1").code == 1
    assert sum("widget" in str(request.json) for request in openai.requests) == 2


def test_openais_reasoning_survives_between_turns(exa, openai, questions):
    openai.reply = researcher
    evalcore.run([*questions(1), "vendor=exa", "judge=exact", "solver=agent", "model=gpt-5.6-sol"])
    last = openai.requests[-1]
    assert (last.path, last.json["store"], row()["score"]) == ("/v1/responses", False, 1)
    assert sum(bool(item.get("encrypted_content")) for item in last.json["input"]) == 2
    assert row()["model_cost_usd"] == pytest.approx(3 * (1000 * 5 + 100 * 30) / 1e6)


@both_clients
def test_a_local_server_needs_no_key_and_is_not_sent_ours(openai, questions, client):
    os.environ["LOCAL_MODEL_BASE_URL"] = f"{openai.url}/v1"
    secret, openai.key = openai.key, None
    evalcore.run([*questions(1), "vendor=none", "judge=exact", "model=local", client])
    assert secret not in str(dict(openai.requests[0].headers))
    assert (row()["score"], row()["model_cost_usd"]) == (1, 0)


@both_clients
@pytest.mark.parametrize(
    "reply", [{"content": None, "finish_reason": "error"}, {"content": "", "finish_reason": "content_filter"}]
)
def test_a_reply_that_the_provider_withheld_is_billed_and_is_not_a_miss(
    cli, openai, questions, client, reply
):
    openai.reply = lambda messages, tools: reply if "widget" in str(messages) else "Paris"
    assert cli(*questions(1), "vendor=none", "judge=exact", client, "model=gpt-4.1", "retries=1").code == 1
    billed = sum("widget" in str(request.json) for request in openai.requests)
    assert (row()["unscored"], row()["model_cost_usd"]) == (1, pytest.approx(billed * 0.0028))


def test_a_malformed_reply_is_not_replayed(cli, openai, questions):
    openai.reply = lambda messages, tools: {"content": 50}
    assert cli(*questions(1), "vendor=none", "judge=exact", "model.client=http").code == 1
    openai.reply = lambda messages, tools: "50"
    assert (cli("resume", "sweep").code, row()["score"]) == (0, 1)


@both_clients
@pytest.mark.parametrize("model", ["model=gpt-6-luna", "model.name=openai/gpt-6-luna"])
def test_gpt_6_luna_calls_tools_and_judges(exa, openai, questions, client, model):
    openai.reply = lambda messages, tools: researcher(messages, tools) if len(messages) > 1 else "CORRECT"
    judge = ["judge=simpleqa", "judge.model=gpt-6-luna", f"judge.{client}"]
    evalcore.run(
        [*questions(1), "vendor=exa", "solver=agent", model, "model.params.max_tokens=900", client, *judge]
    )
    assert (row()["score"], len(exa.requests)) == (1, 2)
    assert row()["model_cost_usd"] == pytest.approx(3 * (1000 * 0.1 + 100 * 0.5) / 1e6)


@pytest.mark.parametrize(
    "model", ["model=claude-sonnet-5-5", "model.name=groq/llama-3.3-70b", "model.name=gemini-2.5-pro"]
)
def test_the_http_client_refuses_a_provider_that_it_cannot_speak_to(cli, questions, model):
    result = cli("plan", *questions(1), "vendor=none", "judge=exact", model, "model.client=http")
    assert result.code == 2
    assert "client=litellm" in result.err


def test_the_http_client_takes_any_name_at_a_compatible_server(openai, questions):
    model = ["model.name=anthropic/claude-x", "model.client=http", f"model.base_url={openai.url}/v1"]
    evalcore.run([*questions(1), "vendor=none", "judge=exact", "max_cost_usd=null", *model])
    assert openai.requests[0].json["model"] == "anthropic/claude-x"


@pytest.mark.parametrize("name", CLIENTS)
def test_every_client_that_can_be_named_exists(name):
    model = evalcore.Model(name=name if name == "lexical" else "gpt-6-luna", client=name)
    assert type(client_for(model)).__name__.lower() == f"{name}client"


def test_a_model_that_only_one_client_serves_selects_it():
    assert evalcore.Model(name="lexical", client="http").client == "lexical"


def test_an_unknown_client_is_refused(cli, questions):
    assert "Did you mean 'http'?" in cli(*questions(1), "vendor=none", "model.client=htp").err


@both_clients
@pytest.mark.parametrize(
    ("options", "is_cached"),
    [
        (["model=gpt-6-luna"], False),
        (["model=gpt-6-luna", "solver=agent"], True),
        (["model=gpt-6-luna", "solver=agent", "model.prompt_cache=false"], False),
        (["model=gpt-4.1"], True),
    ],
)
def test_only_a_conversation_pays_to_write_openais_cache(
    cli, exa, openai, questions, client, options, is_cached
):
    cli(*questions(1), "vendor=exa", "judge=exact", client, *options)
    sent = openai.requests[0].json.get("prompt_cache_options")
    assert sent == (None if is_cached else {"mode": "explicit"})


def test_the_default_models_siblings_turn_reasoning_off_for_tools(cli, exa, openai, questions):
    sibling = ["model.name=gpt-6-sol", "model.client=http", "max_cost_usd=null"]
    cli(*questions(1), "vendor=exa", "judge=exact", "solver=agent", *sibling)
    assert openai.requests[0].json["reasoning_effort"] == "none"


@pytest.mark.parametrize(
    ("code", "fault"),
    [
        ("resource_unavailable", "vendor"),
        ("credit_balance_exhausted", "credit"),
        ("project_spend_limit_exceeded", "credit"),
        ("organization_usage_limit_exceeded", "credit"),
        ("rate_limit_exceeded", "rate"),
    ],
)
def test_a_429_is_read_by_its_code(code, fault):
    assert model_error(429, f'{{"error": {{"code": "{code}"}}}}', {}).fault == fault


def test_the_flex_tier_has_a_longer_deadline_unless_one_is_set():
    flex = {"name": "gpt-6-luna", "params": {"service_tier": "flex"}}
    assert (Model(**flex).timeout_s, Model(**flex, timeout_s=60).timeout_s) == (900, 60)
