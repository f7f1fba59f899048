"""Each of these fails if the part of litellm that it names has moved."""

import asyncio
import re
import subprocess
import sys
from pathlib import Path

import pytest

import evalcore
from evalcore import Fault, Model
from evalcore.calls.models import litellm_internals
from evalcore.calls.models.client import ChatRequest
from evalcore.calls.models.clients import client_for
from tests.calls.models.asking import QUESTION, TOOLS, ask, chat_reply, in_a_loop, try_once
from tests.emulators.anthropic import Anthropic
from tests.emulators.server import Raw


@pytest.fixture
def fresh_price_list():
    litellm_internals.price_list.cache_clear()
    yield
    litellm_internals.price_list.cache_clear()


def test_the_price_file_has_every_field_that_is_read():
    fields = {name for entry in litellm_internals.price_list().values() for name in entry}
    expected = """alias_of deprecation_date successor_model litellm_provider supports_reasoning tiered_pricing
        off_peak_pricing output_cost_per_reasoning_token search_context_cost_per_query web_search_billing_unit
        provider_specific_entry regional_processing_uplift_multiplier_eu
        regional_endpoint_uplift_multiplier"""
    assert fields >= {*expected.split(), *litellm_internals.PRICE_FIELDS}


@pytest.mark.parametrize(("name", "moved"), [("PRICE_FILE", "gone.json"), ("PRICE_FIELDS", ["renamed"])])
def test_a_price_list_that_moved_is_a_warning_and_an_unknown_cost(
    server, monkeypatch, fresh_price_list, name, moved
):
    monkeypatch.setattr(litellm_internals, name, moved)
    model = server.model()
    (warning,) = client_for(model).warnings()
    assert "Set the model's `price`" in warning
    assert ask(model).result.cost_usd is None


def test_litellm_still_reads_the_variables_that_keep_it_offline():
    folder = Path(litellm_internals.load().__file__).parent
    unread = set(litellm_internals.OFFLINE_VARIABLES)
    for path in [*folder.glob("*.py"), *folder.glob("litellm_core_utils/*.py")]:
        unread -= set(re.findall(r"LITELLM_\w+", path.read_text(encoding="utf-8")))
    assert not unread


@pytest.mark.parametrize(
    ("options", "path"),
    [({}, "/v1/chat/completions"), ({"name": "gpt-5.6-sol", "api": "responses"}, "/v1/responses")],
)
def test_a_try_at_openai_is_traced(openai, options, path):
    openai.sabotage = lambda request: Raw(200, openai.handle(request), {"x-request-id": "req_7"})
    model = Model(**{"name": "gpt-4.1", "params": {"user": "tester"}} | options)

    trace = ask(model, tools=TOOLS).trace

    (sent,) = trace.sent
    assert (trace.status, trace.request_id, sent.url) == (200, "req_7", openai.url + path)
    assert (sent.body["user"], len(sent.body["tools"])) == ("tester", 2)
    assert '"usage"' in trace.raw
    assert QUESTION[0]["content"] not in str(sent)
    assert openai.key not in str(trace)


def test_a_try_at_anthropic_is_traced(serve):
    claude = serve(Anthropic())
    trace = ask(Model(name="claude-sonnet-4-6")).trace
    assert (trace.status, trace.request_id, trace.sent[0].url) == (200, "req_1", f"{claude.url}/v1/messages")
    assert "end_turn" in trace.raw


def test_a_failed_try_is_traced(server):
    server.reply = Raw(503, {"error": {"message": "Down."}}, {"x-request-id": "req_8"})
    trace = ask(server.model("gemini/gemini-2.5-pro")).trace
    assert (trace.status, trace.request_id, len(trace.sent)) == (503, "req_8", 1)
    assert server.key not in str(trace)
    assert QUESTION[0]["content"] not in str(trace.sent)


def test_calls_made_together_are_each_given_their_own_reply(openai):
    openai.reply = lambda messages, tools: messages[0]["content"]
    openai.delay_s = 0.02
    requests = [ChatRequest([{"role": "user", "content": str(n)}]) for n in range(20)]

    async def ask_all(connections):
        return await asyncio.gather(*(try_once(connections, Model(name="gpt-4.1"), r) for r in requests))

    assert [asked.result.message["content"] for asked in in_a_loop(ask_all)] == list(map(str, range(20)))


def test_a_providers_error_is_seen_behind_litellms_stop(server):
    server.reply = chat_reply("Perhaps", "error")
    assert ask(server.model("groq/llama-3.3-70b-versatile")).result.fault == Fault.VENDOR


def test_costs_and_faults_hold_if_litellm_stops_showing_the_exchange(server, monkeypatch):
    watcher = type(litellm_internals._watcher())
    monkeypatch.setattr(watcher, "log_pre_api_call", lambda *args, **options: None)
    monkeypatch.setattr(watcher, "log_post_api_call", lambda *args, **options: None)
    usage = {"prompt_tokens": 1000, "completion_tokens": 0}
    usage["prompt_tokens_details"] = {"cache_write_tokens": 1000}

    server.reply = chat_reply(usage=usage) | {"service_tier": "flex"}
    asked = ask(server.model("gpt-5.6-sol"))
    assert (asked.trace.raw, asked.result.cost_usd) == (None, pytest.approx(0.003125))

    server.reply = chat_reply("Perhaps", "error")
    assert ask(server.model()).result.fault == Fault.VENDOR

    server.reply = {"choices": "none"}
    assert ask(server.model()).result.cost_usd is None


def test_only_the_connections_of_our_own_loop_are_closed(server):
    litellm = litellm_internals.load()
    cached = litellm.in_memory_llm_clients_cache.cache_dict

    async def open_a_client():
        before = list(cached.values())
        await evalcore.complete(server.model(), QUESTION)
        (opened,) = [client for client in cached.values() if client not in before]
        return opened

    with asyncio.Runner() as notebook:
        theirs = notebook.run(open_a_client())
        ours = in_a_loop(lambda connections: open_a_client())
        assert (theirs.is_closed(), ours.is_closed()) == (False, True)
        assert theirs in cached.values()
        notebook.run(litellm_internals.close_connections())


def test_pricing_a_model_loads_neither_litellm_nor_aiohttp():
    code = """if True:
        import sys
        from evalcore import Model
        from evalcore.calls.models.clients import client_for
        client = client_for(Model(name="gpt-4.1"))
        assert client.price() and client.warnings()
        assert not {"litellm", "aiohttp"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.slow
def test_little_is_left_to_import_while_searches_are_being_timed(openai):
    code = """if True:
        import asyncio, sys
        from evalcore import Model, complete
        from evalcore.calls.models.clients import client_for
        model = Model(name="gpt-6-luna")
        client_for(model).prepare()
        loaded = set(sys.modules)
        asyncio.run(complete(model, [{"role": "user", "content": "How many?"}]))
        assert len(set(sys.modules) - loaded) < 20
    """
    subprocess.run([sys.executable, "-c", code], check=True)
    assert len(openai.requests) == 1
