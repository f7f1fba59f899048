import os
import sys
from pathlib import Path

import pytest

import evalcore
from evalcore.plan.planning import make_plan
from tests.gateway.reading import has_ended, kept, trials
from tests.scenarios import start, wait_until

pytestmark = pytest.mark.usefixtures("no_reports")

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


REMEMBERS = """
import json, os, subprocess, time

asked = []
imported_in = os.getpid()
{at_import}

def answer(question, tools):
    asked.append(question)
    child = subprocess.Popen(["sleep", "60"])
    with open("kept.jsonl", "a") as file:
        print(json.dumps(dict(asked=len(asked), pids=[imported_in, os.getpid(), child.pid])), file=file)
    tools.search(question)
    tools.report_cost(0)
    {then}
    return "50"
"""


def remembering(function, at_import="", then=""):
    Path("mine/agent.py").write_text(REMEMBERS.format(at_import=at_import, then=then))
    return [*function("mine/agent.py:answer"), "concurrency=1"]


@pytest.mark.skipif(sys.platform != "linux", reason="a function is forked only on Linux")
def test_it_is_imported_once_for_each_cell_and_each_trial_starts_afresh(function):
    evalcore.run([*remembering(function), "vendor=exa,exa_fast"])

    assert [each["asked"] for each in kept()] == [1] * 8
    assert len({each["pids"][0] for each in kept()}) == 2
    assert all(has_ended(pid) for each in kept() for pid in each["pids"])


@pytest.mark.parametrize(
    "at_import",
    [
        "log = open('log', 'a')",
        "import threading; threading.Thread(target=time.sleep, args=[9], daemon=True).start()",
    ],
)
def test_an_import_that_a_fork_would_spoil_is_made_for_each_trial(function, at_import):
    assert evalcore.run([*remembering(function, at_import), "limit=2"]).summary["score"][0] == 1
    assert len({each["pids"][0] for each in kept()}) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="a function is forked only on Linux")
def test_what_a_library_loads_late_is_loaded_once_and_its_own_modules_never_are(function):
    Path("mine/state.py").write_text("seen = []")
    then = (
        "was_loaded = 'xml.dom' in sys.modules; import xml.dom, mine.state; mine.state.seen.append(1); "
        "return f'{was_loaded} {len(mine.state.seen)}'"
    )
    evalcore.run(remembering(function, "import sys, xml, mine", then))
    assert sorted(trial.answer for trial in trials()) == ["False 1", "True 1", "True 1", "True 1"]


def test_a_crash_costs_only_its_trial(function):
    evalcore.run(remembering(function, then="assert '1' not in question, 'No.'"))
    errors = sorted(trial.error.partition("as it ")[2] for trial in trials())
    assert errors == ["", "", "", "exited with status 1: AssertionError: No."]


@pytest.mark.slow
def test_a_fork_ends_with_evalcore(function, exa):
    with start(*remembering(function, then="time.sleep(60)")) as process:
        wait_until(lambda: exa.requests)
        process.kill()
    assert all(map(has_ended, kept()[0]["pids"]))
