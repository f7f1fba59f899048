import json
import random

import pytest

import evalcore
from evalcore import CallError, Fault
from evalcore.calls.models.client import ChatRequest
from tests.calls.models.asking import QUESTION, TOOLS, USAGE, ask, chat_reply, in_a_loop, try_once
from tests.emulators.server import DROP, Raw

TOOL_USE_FAILED = {
    "error": {
        "message": "Failed to call a function.",
        "type": "invalid_request_error",
        "code": "tool_use_failed",
        "failed_generation": '<function=web_search{"query": "q"}',
    }
}


@pytest.mark.parametrize("content", ["", " \n", None, "<think>Perhaps 50.</think>"])
def test_an_empty_reply_is_a_fault_and_is_billed(server, either_client, content):
    server.reply = chat_reply(content)
    error = ask(server.model(client=either_client)).result
    assert (error.fault, error.cost_usd) == (Fault.EMPTY, pytest.approx(0.0028))


def test_an_empty_reply_of_unknown_cost_is_not_free(server, either_client):
    server.reply = chat_reply("", usage=None)
    assert ask(server.model(client=either_client)).result.cost_usd is None


def test_a_reply_that_was_cut_before_any_text_is_a_reply(server, either_client):
    server.reply = chat_reply("", "length")
    reply = ask(server.model(client=either_client)).result
    assert (reply.message["content"], reply.finish_reason) == ("", "length")


def test_a_responses_reply_with_only_reasoning(server):
    model = server.model("gpt-5.6-sol", api="responses")
    reply = {"id": "r", "object": "response", "created_at": 1, "model": "m"}
    reply["output"] = [{"type": "reasoning", "id": "rs", "summary": []}]
    reply["usage"] = {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100}

    server.reply = reply | {"status": "completed"}
    error = ask(model).result
    assert (error.fault, error.cost_usd) == (Fault.EMPTY, pytest.approx(0.008))

    server.reply = reply | {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    assert ask(model).result.finish_reason == "length"


def test_an_empty_reply_from_claude_is_a_fault_and_is_billed(server):
    server.reply = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": []}
    server.reply |= {"stop_reason": "end_turn", "usage": {"input_tokens": 1000, "output_tokens": 2}}
    error = ask(server.model("claude-sonnet-4-6")).result
    assert (error.fault, error.cost_usd) == (Fault.EMPTY, pytest.approx(0.00303))


def test_groqs_refusal_of_a_tool_call_is_a_malformed_call(server, either_client):
    server.reply = Raw(400, TOOL_USE_FAILED)
    model = server.model("groq/llama-3.3-70b-versatile", client=either_client)

    (call,) = ask(model, tools=TOOLS).result.message["tool_calls"]

    assert call["function"]["name"] == "web_search"
    with pytest.raises(json.JSONDecodeError):
        json.loads(call["function"]["arguments"])
    assert ask(model).result.fault == Fault.EMPTY


def test_a_refused_tool_call_costs_the_agent_only_a_turn(exa, openai, questions):
    openai.sabotage = lambda request: Raw(400, TOOL_USE_FAILED) if len(openai.requests) == 1 else None
    sweep = evalcore.run([*questions(1), "vendor=exa", "solver=agent", "judge=exact", "model.client=http"])
    assert list(sweep.trials.score) == [1]
    assert "the arguments must be" in openai.requests[1].json["messages"][-1]["content"]


def random_reply(rng):
    if rng.random() < 0.25:
        return random_failure(rng)
    usage = {"prompt_tokens": rng.choice([0, 1000, 300_000]), "completion_tokens": 100}
    reasoning = rng.choice([0, 40, 2000])
    usage["total_tokens"] = usage["prompt_tokens"] + 100 + rng.choice([0, reasoning])
    optional = {
        "completion_tokens_details": {"reasoning_tokens": reasoning},
        "prompt_tokens_details": {"cached_tokens": 300, "cache_write_tokens": rng.choice([0, 200])},
        "cost": 0.25,
    }
    usage |= {name: value for name, value in optional.items() if rng.random() < 0.4}
    parts = [{"type": "text", "text": "5"}, {"type": "text", "text": "0"}]
    content = rng.choice(["50", "50", "é 五十", "", " ", None, 50, parts, "<think>51?</think>\n50"])
    function = {"name": "web_search", "arguments": rng.choice(['{"query": "q"}', "{", {"query": "q"}])}
    tool_calls = rng.choice([None, None, [], [{"id": "call_1", "type": "function", "function": function}]])
    reason = rng.choice(["stop", "stop", "length", "tool_calls", "content_filter", "error", "eos", None])
    reply = chat_reply(content, reason, rng.choice([usage, usage, None]), tool_calls=tool_calls)
    return reply | {"service_tier": rng.choice([None, "default", "flex", "priority"])}


def random_failure(rng):
    messages = ["No.", "Request too large", "insufficient_quota", "Loading model", "prompt is too long"]
    body = {"error": {"message": rng.choice(messages), "code": rng.choice([None, 429, 502])}}
    status = rng.choice([200, 400, 401, 402, 403, 404, 408, 413, 422, 429, 500, 502, 503, 504, 529])
    odd = [DROP, Raw(400, TOOL_USE_FAILED), Raw(status, "<html>"), {"choices": [], "usage": USAGE}, {}]
    if rng.random() < 0.4:
        return rng.choice(odd)
    return Raw(status, body, rng.choice([{}, {"retry-after": "3"}]))


def meaning(result):
    if isinstance(result, CallError):
        return type(result), result.fault, result.cost_usd, result.retry_after_s
    functions = [call["function"] for call in result.message.get("tool_calls", [])]
    return result.message.get("content"), functions, result.finish_reason, result.usage, result.cost_usd


@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
def test_both_clients_make_the_same_of_any_reply(server):
    rng = random.Random(1)
    request = ChatRequest(QUESTION, TOOLS)
    faults = set()

    async def compare(connections):
        for _ in range(120):
            server.reply = random_reply(rng)
            name = rng.choice(["gpt-4.1", "gpt-6-luna", "openai/unlisted"])
            price = rng.choice([None, None, {"input": 3, "output": 15}])
            models = [server.model(name, price=price, client=client) for client in ("litellm", "http")]
            first, second = [(await try_once(connections, model, request)).result for model in models]
            assert meaning(first) == meaning(second), server.reply
            faults.add(getattr(first, "fault", None))

    in_a_loop(compare)

    assert faults == {None, "vendor", "rejected", "access", "credit", "rate", "empty"}
