import os
from pathlib import Path

import pytest

import evalcore
from evalcore.plan.planning import make_plan

AGENT = """
import os, time

def blocking(question, tools):
    print("This is not the answer.")
    found = tools.search(question, count=1, include_domains=["example.com"])
    assert tools.env["OPENAI_BASE_URL"] == os.environ["OPENAI_BASE_URL"]
    assert found.hits[0].text in tools.fetch(found.hits[0].url)
    tools.report_cost(0.25)
    return "50" if "at most 50" in found else "?"

async def waiting(question, tools):
    found = await tools.search(question)
    time.sleep(0.01)
    return "50" if len(found.hits) == 2 else "?"

def one_argument(question):
    return "50"
"""


@pytest.fixture
def function(questions, exa):
    Path("mine").mkdir()
    Path("mine/agent.py").write_text(AGENT)
    common = [*questions(4), "vendor=exa", "judge=exact", "budget=search_fetch", "solver=function"]
    return lambda name: [*common, f"solver.function={name}"]


def test_a_reported_cost_is_counted_and_held_under_the_ceiling(function, exa):
    sweep = evalcore.run([*function("mine/agent.py:blocking"), "max_cost_usd=0.6"])

    assert sweep.summary["score"][0] == 1
    assert sweep.summary["model_cost_usd"][0] == 0.5
    assert exa.requests[0].json["includeDomains"] == ["example.com"]


def test_an_async_function_in_a_module_needs_trust_elsewhere(function, cli, tmp_path):
    sweep = evalcore.run([*function("mine.agent:waiting"), "limit=1"])
    assert sweep.summary["score"][0] == 1

    os.environ["EVALCORE_CACHE"] = str(tmp_path / "another user")
    assert "solver.function=mine.agent:waiting" in cli("resume", "sweep", "limit=2").err


@pytest.mark.parametrize("name", ["mine/agent.py:waiting", "mine.agent:waiting"])
def test_its_file_is_in_the_key_and_planning_does_not_run_it(function, name):
    before = make_plan(function(name)).cells[0].entry.setup
    Path("mine/agent.py").write_text("raise SystemExit")
    assert make_plan(function(name)).cells[0].entry.setup != before


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("mine/agent.py", "FILE.py:NAME"),
        ("mine/gone.py:f", "Cannot read .*gone.py"),
        ("mine/agent.py:one_argument", r"takes \(question, tools\)"),
    ],
)
def test_a_function_that_cannot_be_called_is_refused(function, exa, name, message):
    with pytest.raises(evalcore.Refusal, match=message):
        evalcore.run(function(name))
    assert not exa.requests
