"""An agent under a ceiling: what it could spend past the gateway, and what cannot be priced."""

import os
from pathlib import Path

import pytest

import evalcore
from tests.emulators.anthropic import COMPACTED, Anthropic
from tests.emulators.openai import OpenAI
from tests.gateway.reading import kept, trials

pytestmark = pytest.mark.usefixtures("no_reports")

PASSES_THE_KEY = "solver.env.GROQ_API_KEY=${oc.env:GROQ_API_KEY}"
TWO_PROVIDERS = """
    search()
    chat()
    body = {"model": "llama", "messages": [{"role": "user", "content": "Hi"}]}
    api_key = env.get("OTHER", env["GROQ_API_KEY"])
    send(env["GROQ_URL"] + "/v1/chat/completions", body, [f"Authorization: Bearer {api_key}"])
    print(50)
"""
REPORTS = """
    send(env["EVALCORE_MCP_URL"].removesuffix("mcp") + "cost", {"usd": 0.0028})
"""


@pytest.fixture
def groq():
    provider = OpenAI()
    provider.key = "gsk-groq-0123456789"
    with provider:
        os.environ |= {"GROQ_URL": provider.url, "GROQ_API_KEY": provider.key}
        yield provider


def model_cost():
    return evalcore.load("sweep").summary["model_cost_usd"]


def test_it_gets_no_key_that_the_gateway_cannot_meter(run, exa, openai, groq):
    names = ["GEMINI_API_KEY", "GOOGLE_API_KEY", "AZURE_OPENAI_API_KEY", "BRAINTRUST_API_KEY"]
    os.environ |= {name: f"real-{name}-0123456789" for name in names}
    run(TWO_PROVIDERS + "    keep(env=dict(env))", "braintrust.enabled=false")

    assert {kept()[0]["env"][name][:6] for name in [*names, "GROQ_API_KEY"]} == {"trial-"}
    assert groq.billed_usd == 0
    assert model_cost()[0] == pytest.approx(openai.billed_usd)


def test_nor_would_its_dotenv_load_one_from_its_own_folder(agent, exa):
    overrides = agent("search(); keep(env=dict(env))")
    Path("own").mkdir()
    Path("agent.py").rename("own/agent.py")
    Path("own/.env").write_text("GROQ_API_KEY=gsk-groq-0123456789\nDATABASE=local\n")
    evalcore.run([*overrides[:-1], overrides[-1].replace("agent.py", "own/agent.py")])

    assert kept()[0]["env"]["GROQ_API_KEY"].startswith("trial-")
    assert "DATABASE" not in kept()[0]["env"]


def test_a_client_that_ignores_the_proxy_cannot_spend_a_cloud_accounts_money(run, exa, openai, groq, caplog):
    os.environ["AWS_ENDPOINT_URL_BEDROCK_RUNTIME"] = groq.url
    os.environ["AWS_SECRET_ACCESS_KEY"] = "for-its-own-data-0123456789"
    code = """
        search()
        keep(credentials=env["AWS_SECRET_ACCESS_KEY"])
        send(env["AWS_ENDPOINT_URL_BEDROCK_RUNTIME"] + "/model/claude/converse", {})
    """
    run(code)

    assert (groq.requests, trials()[0].status) == ([], "unscored")
    assert "the agent called Amazon Bedrock, whose cost evalcore cannot count" in caplog.text
    assert kept() == [{"credentials": "for-its-own-data-0123456789"}]


@pytest.mark.parametrize("passing", [PASSES_THE_KEY, "solver.env.OTHER=${oc.env:GROQ_API_KEY}"])
def test_a_key_that_is_passed_makes_the_cost_unknown_and_stops_it(run, exa, openai, groq, passing, caplog):
    run(TWO_PROVIDERS, passing, tasks=30)

    assert len(groq.usages) == 5
    assert model_cost().isna().all()
    assert "tools.report_cost" in caplog.text


def test_unless_it_reports_what_it_spent(run, exa, openai, groq):
    assert run(TWO_PROVIDERS + REPORTS, PASSES_THE_KEY, tasks=7).complete
    assert model_cost()[0] == pytest.approx(openai.billed_usd + groq.billed_usd)


@pytest.mark.parametrize("way_on", ["max_cost_usd=null", "solver.has_model=false"])
def test_one_whose_model_is_never_seen_is_stopped_with_the_ways_to_go_on(agent, exa, cli, way_on):
    stopped = cli(*agent("search(); keep(); print(50)", tasks=8), "concurrency=64")
    assert (stopped.code, len(kept())) == (1, 5)
    assert way_on in stopped.err
    assert (cli("resume", "sweep").code, len(kept())) == (2, 5)

    assert (cli("resume", "sweep", way_on).code, len(kept())) == (0, 8)
    assert (model_cost()[0] == 0) == (way_on == "solver.has_model=false")


def test_one_with_no_model_costs_nothing(run, exa):
    assert run("search(); print(50)", "solver.has_model=false", tasks=7).complete
    assert model_cost()[0] == 0


def test_its_call_to_a_model_with_no_price_is_not_passed_on(agent, exa, openai, cli):
    stopped = cli(*agent("search(); chat(model='my-finetune'); print(50)", tasks=2))
    assert (stopped.code, openai.requests) == (1, [])
    assert {trial.status for trial in trials()} == {"unscored"}
    assert "solver.model.price.input=USD" in stopped.err

    assert cli("resume", "sweep", "solver.model.price.input=2", "solver.model.price.output=8").code == 0
    assert model_cost()[0] == pytest.approx(openai.billed_usd)


def test_a_built_in_tool_with_no_known_fee_stops_it_at_the_first_reply(run, exa, openai, caplog):
    body = {"model": "gpt-4.1", "input": "Hi", "tools": [{"type": "file_search"}]}
    run(f"search(); post('OPENAI', '/responses', {body})", "concurrency=1", tasks=4)
    assert len(openai.requests) == 1
    assert "built-in tools" in caplog.text


@pytest.mark.parametrize("stream", [False, True])
def test_every_iteration_of_a_reply_is_priced(run, exa, serve, stream):
    serve(Anthropic()).usage = COMPACTED
    body = {"model": "claude-sonnet-4-6", "max_tokens": 9, "messages": [], "stream": stream}
    run(f"search(); post('ANTHROPIC', '/v1/messages', {body})")
    assert model_cost()[0] == pytest.approx(0.2175)
