import json
import os
import time
from pathlib import Path

import pytest

import evalcore
from evalcore.results.frames import read_frames
from evalcore.store.history import conversations
from evalcore.store.reader import Store
from evalcore.tracing.spans import Trace
from tests.emulators.anthropic import Anthropic
from tests.emulators.openai import error
from tests.emulators.server import Raw
from tests.gateway.reading import calls, kept, report, trials

pytestmark = pytest.mark.usefixtures("no_reports")

EVERY_API = """
    search()
    messages = [{"role": "user", "content": "Hi"}]
    claude = {"model": "claude-sonnet-4-6", "max_tokens": 99, "messages": messages}
    for stream in (False, True):
        keep(
            chat=chat(stream=stream, seed=7),
            responses=post("OPENAI", "/responses", {"model": "gpt-4.1", "input": "Hi", "stream": stream}),
            messages=post("ANTHROPIC", "/v1/messages", claude | {"stream": stream}),
        )
    if os.path.exists("crash"):
        sys.exit(1)
    print(50)
"""


def test_each_api_is_passed_on_priced_and_replayed_on_resume(run, exa, openai, serve, cli):
    anthropic = serve(Anthropic())
    Path("crash").touch()
    run(EVERY_API)
    Path("crash").unlink()
    assert cli("resume", "sweep").code == 0

    whole, streamed, *replayed = kept()
    assert replayed == [whole, streamed]
    assert (len(exa.requests), len(openai.requests), len(anthropic.requests)) == (1, 4, 2)
    as_written = {"model": "gpt-4.1", "messages": [{"role": "user", "content": "Hi"}], "seed": 7}
    assert openai.requests[0].json == as_written | {"stream": False}
    assert anthropic.requests[0].headers["anthropic-version"] == "2023-06-01"
    assert json.loads(whole["chat"][1])["choices"][0]["message"]["content"] == "50"
    assert streamed["chat"][1].endswith("data: [DONE]\n\n")
    assert "usage" not in streamed["chat"][1]

    summary = evalcore.load("sweep").summary
    assert summary["model_cost_usd"][0] == pytest.approx(openai.billed_usd + anthropic.billed_usd)
    chats = calls(trials()[0], "chat")
    assert [call.message["content"] for call in chats] == ["50"] * 6
    assert all(sent == [{"role": "user", "content": "Hi"}] for sent in conversations(chats).values())
    store = Store(Path("sweep"))
    (cell,) = store.manifest.cells
    (trial,) = read_frames(store, store.cells).trials.itertuples()
    spans = [span["span_attributes"] for span in Trace(store, cell, trial, {}).spans()]
    assert {span["name"] for span in spans if span["type"] == "llm"} == {"gpt-4.1", "claude-sonnet-4-6"}


def chunk(content, finish_reason=None, **fields):
    choice = {"index": 0, "delta": {"content": content}, "finish_reason": finish_reason}
    return f"data: {json.dumps({'choices': [choice], **fields})}\n\n"


USAGE = {"prompt_tokens": 1000, "completion_tokens": 1, "total_tokens": 1001}
DONE = "data: [DONE]\n\n"


@pytest.mark.parametrize(
    ("stream", "is_possibly_billed"),
    [
        (chunk("4"), True),
        (chunk("4", usage=USAGE), True),
        (chunk("4") + chunk("", "error", usage=USAGE) + DONE, False),  # which says what it cost
    ],
    ids=["cut", "cut with usage", "ends in an error"],
)
def test_a_stream_that_breaks_off_is_tried_again(run, exa, openai, stream, is_possibly_billed):
    broken = Raw(200, stream.encode())
    openai.sabotage = lambda request: broken if len(openai.requests) == 1 else None
    run("search(); keep(reply=chat(stream=True)[1])")

    assert '"4"' not in kept()[0]["reply"]
    (call,) = calls(trials()[0], "chat")
    assert [each.possibly_billed for each in call.tries] == [is_possibly_billed, False]


def test_a_stream_with_no_finish_reason_is_whole_if_it_says_done(run, exa, openai):
    openai.sabotage = lambda request: Raw(200, (chunk("50", usage=USAGE) + DONE).encode())
    run("search(); chat(stream=True); print(50)")
    assert (trials()[0].status, len(openai.requests)) == ("ok", 1)


def test_no_answer_after_an_empty_reply_is_no_miss(run, exa, openai):
    openai.reply = lambda messages, tools: ""
    run("search(); chat()")
    assert "empty reply" in trials()[0].error


def test_side_routes_are_passed_on_and_priced_and_are_no_turns(run, exa, openai, serve):
    anthropic = serve(Anthropic())
    code = """
        search()
        messages = [{"role": "user", "content": "Hi"}]
        claude = {"model": "claude-sonnet-4-6", "max_tokens": 20, "messages": messages}
        replies = [
            post("ANTHROPIC", "/v1/messages/count_tokens", claude),
            post("OPENAI", "/models", {}, method="GET"),
            post("OPENAI", "/responses/input_tokens", {"model": "gpt-4.1", "input": "Hi"}),
            post("OPENAI", "/embeddings", {"model": "text-embedding-3-small", "input": "Hi"}),
            post("OPENAI", "/responses/compact", {"model": "gpt-4.1", "input": "Hi"}),
            post("ANTHROPIC", "/messages", claude),
            send(env["OPENAI_BASE_URL"] + "/responses", {}, ["Upgrade: websocket"], method="GET"),
            post("OPENAI", "/models/../files", {}, method="GET"),
        ]
        keep(statuses=[status for status, _ in replies], counted=json.loads(replies[0][1]))
    """
    sweep = run(code, "budget.turns=1")

    assert kept() == [{"statuses": [200] * 6 + [426, 404], "counted": {"input_tokens": 7}}]
    assert openai.embedded_tokens
    assert sweep.summary["model_cost_usd"][0] == pytest.approx(openai.billed_usd + anthropic.billed_usd)


def test_a_bearer_token_and_the_agents_own_headers_go_to_a_base_url_that_ends_in_v1(run, exa, serve):
    anthropic = serve(Anthropic())
    os.environ["ANTHROPIC_AUTH_TOKEN"] = os.environ.pop("ANTHROPIC_API_KEY")
    os.environ["ANTHROPIC_API_URL"] = os.environ.pop("ANTHROPIC_BASE_URL") + "/v1"
    code = """
        search()
        token = env["ANTHROPIC_AUTH_TOKEN"]
        headers = [f"Authorization: Bearer {token}", "X-Team: search", f"X-Copy: {token}"]
        body = {"model": "claude-sonnet-4-6", "max_tokens": 9, "messages": [{"role": "user", "content": "?"}]}
        keep(token=token, status=send(env["ANTHROPIC_API_URL"] + "/v1/messages", body, headers)[0])
    """
    run(code)

    headers = anthropic.requests[0].headers
    assert (headers["Authorization"], headers["X-Team"]) == (f"Bearer {anthropic.key}", "search")
    assert kept()[0]["status"] == 200
    assert kept()[0]["token"] not in str(headers)


def test_the_400_for_tools_on_a_newer_model_comes_with_its_fix(run, exa, openai):
    run("search(); keep(reply=chat(model='gpt-6-sol', tools=[{'type': 'function', 'function': {}}]))")
    assert "openai/responses/NAME" in trials()[0].error
    assert "openai/responses/NAME" in kept()[0]["reply"][1]


@pytest.mark.parametrize(
    "fields", ["tools=[{'type': 'web_search'}]", "web_search_options={}", "model='gpt-4.1:online'"]
)
def test_an_agent_that_turns_on_its_providers_search_is_stopped(run, exa, openai, caplog, fields):
    run(f"search(); chat({fields}); print(50)", "concurrency=1", tasks=4)

    assert (len(exa.requests), openai.requests) == (1, [])
    assert {trial.status for trial in trials()} == {"unscored"}
    assert "provider's own web search" in caplog.text


def test_the_ceiling_holds_for_an_agent_that_never_stops(run, exa, openai):
    openai.usage = {"input": 50_000, "cached": 0, "output": 0}
    run("search()\nwhile True: chat()", "max_cost_usd=0.55", tasks=3)

    assert 0.4 <= openai.billed_usd <= 0.55
    assert not trials()


def test_an_agent_that_met_a_rejection_is_scored_only_if_it_recovered(run, exa, openai):
    too_long = error(400, "context_length_exceeded")
    openai.sabotage = lambda request: too_long if "long" in str(request.json) else None
    code = """
        search()
        keep(reply=chat("long"))
        if "0" in question:
            chat("short")
        print("Sorry")
    """
    run(code, tasks=2)

    assert {trial.task_id: trial.status for trial in trials()} == {"t0": "ok", "t1": "unscored"}
    assert kept()[0]["reply"] == [400, json.dumps(too_long.body)]


def test_a_missing_api_key_stops_the_run_and_is_no_miss(run, exa, caplog):
    run("search(); chat(); print('Sorry')", "concurrency=1", tasks=4)

    assert "OPENAI_API_KEY is not set" in caplog.text
    assert {trial.status for trial in trials()} == {"unscored"}
    assert len(exa.requests) <= 2


def go_down_for(service, seconds):
    """From its second request."""

    def sabotage(request):
        if len(service.requests) > 1 and time.monotonic() < service.requests[1].at + seconds:
            return Raw(503)
        return None

    service.sabotage = sabotage


@pytest.mark.slow
def test_the_wait_in_an_outage_does_not_count_against_the_timeout(run, exa, openai):
    go_down_for(openai, 2.5)
    sweep = run("search(); chat(); chat('more'); print(50)", "solver.timeout_s=2", "max_outage_s=30")
    assert sweep.summary["score"][0] == 1


HANGS_UP = """
    search()
    try:
        search("more", timeout=0.1)
    except TimeoutError:
        time.sleep(1.5)
"""
CANCELS_OVER_MCP = """
    import threading
    search()
    waiting = threading.Thread(target=lambda: mcp("web_search", query="more"))
    waiting.start()
    time.sleep(0.4)
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}
    send(env["EVALCORE_MCP_URL"], cancel)
    waiting.join()
"""


@pytest.mark.parametrize("code", [HANGS_UP, CANCELS_OVER_MCP], ids=["hangs up", "cancels"])
def test_an_agent_that_gave_up_in_an_outage_is_unscored(run, exa, code):
    go_down_for(exa, 1)
    run(code, "max_outage_s=30")

    assert trials()[0].status == "unscored"
    assert "gave up on a call" in trials()[0].error
    assert len(calls(trials()[0], "search")) == 2


@pytest.mark.reports
def test_a_model_that_is_never_seen_has_an_unknown_cost(run, exa):
    sweep = run("search(); print(49)")

    assert sweep.trials["cause"][0] == "misread"
    assert sweep.summary[["model_cost_usd", "cost_per_1000_tasks_usd"]].isna().all(axis=None)
    assert sweep.summary["search_cost_usd"][0] == 0.007
    assert "no model call came through evalcore" in report()


def test_so_has_that_of_a_plugin_that_says_it_uses_one(questions, exa, openai):
    Path("plugins").mkdir()
    Path("plugins/shim.py").write_text(
        "from evalcore import Solver\n"
        "class Shim(Solver):\n"
        "    async def solve(self, episode):\n"
        "        return '50'\n"
    )
    sweep = evalcore.run([*questions(1), "vendor=exa", "judge=exact", "solver=shim", "model.client=http"])
    assert sweep.summary["model_cost_usd"].isna().all()


def test_plan_needs_a_pilot_to_know_the_cost(agent, exa, openai, cli):
    overrides = agent("search(); chat(); print(50)", tasks=3)
    assert "cannot be known without a pilot" in cli("plan", *overrides).out

    evalcore.run(overrides)
    planned = cli("plan", *overrides, "out=larger", "--pilot", "sweep").out
    assert "without a pilot" not in planned
    assert f"Estimated cost: ${Store(Path('sweep')).spent_usd():.4f}" in planned
