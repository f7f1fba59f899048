import copy
import os

import pytest

import evalcore
from evalcore import Fault, Model
from tests.calls.models.asking import QUESTION, TOOLS, ask, chat_reply
from tests.emulators.anthropic import Anthropic
from tests.emulators.openai import calls
from tests.emulators.vendor import Page
from tests.scenarios import row, stored_text

pytestmark = pytest.mark.usefixtures("no_reports")

SONNET = Model(name="claude-sonnet-4-6")


@pytest.fixture
def claude(serve):
    return serve(Anthropic())


def after_a_call(reply, result="Nothing."):
    answer = {"role": "tool", "tool_call_id": reply["tool_calls"][0]["id"], "content": result}
    return [*QUESTION, reply, answer]


@pytest.mark.parametrize(
    ("options", "sent"),
    [
        ({"client": "http"}, "none"),
        ({"params": {"tool_choice": "required"}}, "none"),
        ({"name": "gpt-5.6-sol", "api": "responses"}, "none"),
        ({"name": "claude-sonnet-5-5"}, {"type": "none"}),
        ({"name": "groq/llama-3.3-70b-versatile"}, "none"),
    ],
)
def test_a_last_turn_lists_the_tools_and_forbids_them(server, options, sent):
    ask(server.model(**options), tools=TOOLS, may_call_tools=False)
    body = server.requests[0].json
    assert (len(body["tools"]), body["tool_choice"]) == (2, sent)


def test_a_provider_that_cannot_forbid_tools_is_still_called(server):
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    server.reply = {
        "output": {"message": {"role": "assistant", "content": [{"text": "50"}]}},
        "stopReason": "end_turn",
        "usage": {"inputTokens": 10, "outputTokens": 1, "totalTokens": 11},
    }
    access = {"aws_region_name": "us-east-1", "aws_access_key_id": "a", "aws_secret_access_key": "b"}
    model = server.model("bedrock/anthropic.claude-sonnet-5-5", params=access)
    assert ask(model, tools=TOOLS, may_call_tools=False).result.message["content"] == "50"
    assert len(server.requests[0].json["toolConfig"]["tools"]) == 2


def test_claude_refuses_its_own_thinking_unless_the_tools_stay(claude):
    messages = after_a_call(ask(SONNET, tools=TOOLS).result.message)

    assert ask(SONNET, messages).result.fault == Fault.REJECTED
    assert ask(SONNET, messages, TOOLS, may_call_tools=False).result.message["content"] == "50"
    assert claude.requests[-1].json["messages"][1]["content"][0]["type"] == "thinking"


def test_openrouters_reasoning_goes_back_at_the_top_of_the_message(server, either_client):
    details = [{"type": "reasoning.encrypted", "data": "opaque", "index": 0}]
    server.reply = chat_reply(**calls(("web_search", {"query": "q"})), reasoning_details=details)
    model = server.model("openrouter/google/gemini-x", client=either_client)
    reply = ask(model, tools=TOOLS).result.message
    as_the_release_stored_it = {name: value for name, value in reply.items() if name != "reasoning_details"}
    as_the_release_stored_it["provider_specific_fields"] = {"reasoning_details": details}

    for message in (reply, as_the_release_stored_it):
        ask(model, after_a_call(message), TOOLS)
        assert server.requests[-1].json["messages"][1]["reasoning_details"] == details


def test_marks_for_the_cache_leave_the_solvers_messages_alone(claude):
    messages = after_a_call(ask(SONNET, tools=TOOLS).result.message, "long " * 2000)
    before = copy.deepcopy(messages)
    assert ask(SONNET, messages, TOOLS).result.usage.cache_write_tokens > 2000
    assert messages == before


@pytest.mark.parametrize("fields", [{}, {"tools": TOOLS, "may_call_tools": False}])
@pytest.mark.reports
def test_nothing_is_written_that_will_not_be_read(claude, fields):
    usage = ask(SONNET, [{"role": "user", "content": "long " * 2000}], **fields).result.usage
    assert (usage.input_tokens > 2000, usage.cache_write_tokens) == (True, 0)


def test_the_cache_is_found_behind_many_parallel_calls(claude):
    messages = [{"role": "user", "content": "long " * 2000}]
    ask(SONNET, messages, TOOLS)
    reply = {"role": "assistant", **calls(*[("web_search", {"query": "q"})] * 15)}
    results = [{"role": "tool", "tool_call_id": call["id"], "content": "x"} for call in reply["tool_calls"]]
    assert ask(SONNET, [*messages, reply, *results], TOOLS).result.usage.cached_tokens > 2000


def test_a_solver_that_marks_its_own_messages_is_left_to_it(claude):
    marked = {"role": "user", "content": "Hm.", "cache_control": {"type": "ephemeral"}}
    assert ask(SONNET, [*[marked] * 4, *QUESTION], TOOLS).result.message["tool_calls"]


def test_only_claude_is_sent_marks(server):
    ask(server.model("gpt-6-luna"), tools=TOOLS)
    assert "cache_control" not in str(server.requests[0].json)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("searches", "allowed", "share_of_the_bill"), [(5, 10, 0.54), (5, 5, 0.73), (1, 5, 1.17)]
)
def test_what_caching_does_to_a_trials_bill(serve, exa, questions, searches, allowed, share_of_the_bill):
    exa.search = lambda query: [Page(f"https://example.com/{n}", query, "word " * 200) for n in range(8)]
    agent = ["vendor=exa", "solver=agent", "judge=exact", "model=claude-sonnet-4-6"]
    command = [*questions(1), *agent, f"budget.searches={allowed}"]
    bills = {}
    for folder, options in {"cached": [], "plain": ["model.prompt_cache=false"]}.items():
        claude = serve(Anthropic())
        claude.searches = searches
        evalcore.run([*command, *options, f"out={folder}"])
        bills[folder] = claude.billed_usd
        assert row(folder=folder)["score"] == 1
        assert row(folder=folder)["model_cost_usd"] == pytest.approx(claude.billed_usd)
    assert bills["cached"] / bills["plain"] == pytest.approx(share_of_the_bill, abs=0.02)
    assert "cache_control" not in stored_text("cached")

    paid = len(claude.requests)
    evalcore.run([*command, "out=plain"])
    assert len(claude.requests) == paid
