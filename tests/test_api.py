import asyncio
import csv
import re

import pytest

import evalcore
from tests.emulators.openai import text_of
from tests.emulators.tavily import Tavily
from tests.emulators.vendor import Page
from tests.scenarios import QUICK, queries, row


@pytest.mark.slow
def test_the_headline_command_on_simpleqa(cli, serve, exa, openai, public_data):
    path = public_data / "simpleqa" / "simple_qa_test_set.csv"
    command = ["-m", "vendor=exa,tavily", "repeats=3", "vendor.rps=null", f"dataset.path={path}", "out=sweep"]
    assert len(cli("tasks", *command).out.splitlines()) == 100
    command.append("limit=40")
    tasks = [evalcore.Task.model_validate_json(line) for line in cli("tasks", *command).out.splitlines()]
    place = {task.question: n for n, task in enumerate(tasks)}
    tavily = serve(Tavily())
    for vendor, knows in ((exa, 32), (tavily, 22)):
        vendor.search = lambda q, knows=knows: [Page("https://example.com", "T", f"<{place[q] < knows}>")]

    def model(messages, tools):
        text = text_of(messages)
        if "NOT_ATTEMPTED" in text:
            return "CORRECT" if "found-True" in text else "INCORRECT"
        return "found-" + re.search("<(True|False)>", text)[1]

    openai.reply = model
    assert cli(*command).code == 0

    with open("sweep/summary.csv", newline="") as file:  # noqa: PTH123
        summary = {line["vendor"]: line for line in csv.DictReader(file)}
    assert {name: float(line["score"]) for name, line in summary.items()} == {
        "exa_auto": 0.8,
        "tavily_fast": 0.55,
    }
    assert [len(server.requests) for server in (exa, tavily, openai)] == [
        120,
        120,
        240 + 50,
    ]  # 50 distinct answers
    assert float(summary["exa_auto"]["search_cost_usd"]) == pytest.approx(120 * 0.007)
    lead = 0
    for _, step in sorted([(r.at, 1) for r in exa.requests] + [(r.at, -1) for r in tavily.requests]):
        lead += step
        assert abs(lead) <= 16

    assert cli(*command).code == 0
    assert [len(server.requests) for server in (exa, tavily, openai)] == [
        120,
        120,
        240 + 50,
    ]  # 50 distinct answers


def test_run_and_load_work_inside_a_running_loop(exa, openai, questions):
    async def notebook():
        return evalcore.run([*questions(), *QUICK, "vendor=exa"]), evalcore.load("sweep")

    ran, loaded = asyncio.run(notebook())
    assert ran.summary.score.tolist() == loaded.summary.score.tolist() == [1]
    assert (len(loaded.trials), len(loaded.calls)) == (3, 6)


def test_run_raises_a_refusal(questions):
    with pytest.raises(evalcore.Refusal, match="EXA_API_KEY"):
        evalcore.run([*questions(), "vendor=exa"])


def test_nothing_is_cached_across_repeats(exa, openai, questions):
    evalcore.run([*questions(2), *QUICK, "vendor=exa", "repeats=3"])
    assert len(queries(exa)) == len(openai.requests) == row()["scored"] == 6


def test_every_public_name_loads():
    assert all(getattr(evalcore, name).__class__ for name in evalcore.__all__)
    assert callable(evalcore.run)
    with pytest.raises(AttributeError):
        _ = evalcore.nothing
