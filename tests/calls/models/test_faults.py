import json

import pytest

from evalcore import Fault, Model
from evalcore.calls.models.client import model_error
from evalcore.errors import RequestTooLarge
from tests.calls.models.asking import ask
from tests.emulators.server import DROP, Emulator, Raw


def said(message, **fields):
    return {"error": {"message": message, **fields}}


def gemini_quota(quota, limit=15):
    details = [
        {"violations": [{"quotaId": f"GenerateRequests{quota}PerProjectPerModel-FreeTier"}]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "36s"},
    ]
    message = f"You exceeded your current quota. {'See the docs. ' * 30} Quota exceeded, limit: {limit}"
    return said(message, code=429, status="RESOURCE_EXHAUSTED", details=details)


@pytest.mark.parametrize(
    ("status", "body", "fault"),
    [
        (429, gemini_quota("PerMinute"), Fault.RATE),
        (429, [gemini_quota("PerMinute")], Fault.RATE),
        (429, gemini_quota("PerDay"), Fault.CREDIT),
        (429, gemini_quota("PerMinute", limit=0), Fault.CREDIT),
        (429, said("You exceeded your current quota", code="insufficient_quota"), Fault.CREDIT),
        (429, said("Rate limit reached for gpt-4.1 on tokens per min"), Fault.RATE),
        (400, said("Your credit balance is too low"), Fault.CREDIT),
        (400, said("API key not valid", details=[{"reason": "API_KEY_INVALID"}]), Fault.ACCESS),
        (400, said("Unknown parameter"), Fault.REJECTED),
        (503, said("Loading model", type="unavailable_error"), Fault.RATE),
        (503, said("no slot available"), Fault.RATE),
        (503, {"error": "server busy, please try again.  maximum pending requests exceeded"}, Fault.RATE),
        (503, said("Service unavailable"), Fault.VENDOR),
    ],
)
def test_what_an_error_means(status, body, fault):
    error = model_error(status, json.dumps(body), {})
    assert (error.fault, isinstance(error, RequestTooLarge)) == (fault, False)


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (429, said("Request too large for gpt-4.1 on tokens per min (TPM): Limit 30000, Requested 34738")),
        (400, said("Too many.", code="context_length_exceeded")),
        (400, said("This model's maximum context length is 8192 tokens.")),
        (400, said("Your input exceeds the context window of this model.")),
        (400, said("prompt is too long: 210000 tokens > 200000 maximum")),
        (400, said("The input token count (1200000) exceeds the maximum number of tokens allowed")),
        (400, said("the request exceeds the available context size, try increasing it")),
        (413, "<html>"),
    ],
)
def test_a_request_that_is_too_large_advises_a_smaller_budget(status, body):
    error = model_error(status, json.dumps(body), {})
    assert isinstance(error, RequestTooLarge)
    assert (error.fault, "budget.hits" in str(error)) == (Fault.REJECTED, True)


@pytest.mark.parametrize(("name", "client"), [("gemini/gemini-2.5-pro", "litellm"), ("gemini-x", "http")])
def test_geminis_limit_for_a_minute_is_waited_for(server, name, client):
    server.reply = Raw(429, gemini_quota("PerMinute"))
    error = ask(server.model(name, client=client)).result
    assert (error.fault, error.retry_after_s) == (Fault.RATE, 36)


@pytest.mark.parametrize(
    "options",
    [
        {"client": "http"},
        {},
        {"name": "gpt-5.6-sol", "api": "responses"},
        {"name": "claude-sonnet-5-5"},
        {"name": "gemini/gemini-2.5-pro"},
        {"name": "openrouter/a/b"},
    ],
)
def test_every_route_reads_the_providers_own_failure(server, options):
    model = server.model(**options)
    server.reply = Raw(429, said(f"Slow down, {server.key}"), {"retry-after": "7"})
    error = ask(model).result
    assert (error.fault, error.retry_after_s, len(server.requests)) == (Fault.RATE, 7, 1)
    assert server.key not in str(error)

    server.reply = DROP
    assert ask(model).result.fault == Fault.VENDOR


def test_a_server_that_is_not_listening_is_not_blamed(either_client):
    with Emulator() as stopped:
        model = Model(name="openai/local", base_url=stopped.url, api_key_env=[], client=either_client)
    assert ask(model).result.fault == Fault.NETWORK


def test_an_option_that_litellm_refuses_is_not_billed(server):
    error = ask(server.model("gpt-5.6-sol", params={"temperature": 0, "reasoning_effort": "high"})).result
    assert (error.fault, error.cost_usd, server.requests) == (Fault.REJECTED, 0, [])
