"""Whose fault a failure is, and what it does to the score."""

import os
from pathlib import Path

import pytest

import evalcore
from tests.emulators.openai import calls
from tests.emulators.server import Raw
from tests.emulators.tavily import Tavily
from tests.emulators.vendor import PAGES, Page
from tests.scenarios import QUICK, number, records, researcher, row

pytestmark = pytest.mark.usefixtures("no_reports")


@pytest.mark.slow
@pytest.mark.parametrize("reply", [Raw(401), Raw(402), Raw(500), Raw(400)])
@pytest.mark.parametrize("works_for", [0, 10])
def test_a_dead_vendor_is_unscored_and_the_other_goes_on(
    cli, serve, exa, openai, questions, reply, works_for
):
    serve(Tavily())
    exa.sabotage = lambda request: reply if len(exa.requests) > works_for else None
    result = cli(
        *questions(24), *QUICK, "vendor=exa,tavily", f"backoff_s={0.3 if reply.status == 400 else 0.01}"
    )
    dead = row("exa_auto")
    assert (result.code, dead["vendor_errors"], row("tavily_fast")["scored"]) == (1, 0, 24)
    assert dead["unscored"] == 24 - works_for
    assert result.err.count("Stopped exa_auto") == 1

    exa.sabotage = lambda request: None
    assert cli("resume", "sweep").code == 0
    assert (row("exa_auto")["score"], len(openai.requests)) == (1, 48)


def test_an_agent_that_answers_from_memory_during_an_outage_is_not_scored(cli, exa, openai, questions):
    exa.sabotage, openai.reply = lambda request: Raw(503), researcher
    assert cli(*questions(2), *QUICK, "vendor=exa", "solver=agent").code == 1
    assert row()["unscored"] == 2


def test_an_unreachable_vendor_is_our_side(cli, exa, openai, questions):
    with Tavily() as closed:
        os.environ |= closed.env()
    result = cli(*questions(2), *QUICK, "vendor=tavily")
    assert (result.code, row()["unscored"]) == (1, 2)
    assert "Check the network" in result.err


def test_many_failing_tasks_are_not_an_outage(exa, openai, questions):
    exa.sabotage = lambda request: Raw(500) if number(request) % 4 == 0 else None
    evalcore.run([*questions(48), *QUICK, "vendor=exa", "repeats=2"])
    assert (row()["score"], row()["vendor_errors"], row()["unscored"]) == (0.75, 24, 0)


@pytest.mark.parametrize(("down", "status"), [(True, "unscored"), (False, "vendor_errors")])
def test_a_resume_tells_an_outage_from_a_task_that_always_fails(cli, exa, openai, questions, down, status):
    cli(*questions(3), *QUICK, "vendor=exa", "end=2")
    exa.sabotage = lambda request: Raw(500) if down or number(request) == 2 else None
    cli("resume", "sweep", "end=3")
    assert (row()[status], row()["scored"]) == (1, 2 if down else 3)


@pytest.mark.parametrize(
    ("group", "source"),
    [
        ("vendor", "class Mine(Backend):\n    async def search(self, query, count, http):\n        {}"),
        ("solver", "class Mine(Solver):\n    async def solve(self, episode):\n        {}"),
        ("judge", "class Mine(Judge):\n    async def grade(self, case):\n        {}"),
    ],
)
def test_a_plugin_that_raises_gives_one_message_and_a_resumable_folder(
    cli, exa, openai, questions, group, source
):
    def write(body):
        Path("plugins").mkdir(exist_ok=True)
        Path("plugins/mine.py").write_text("from evalcore import *\n" + source.format(body))

    write("return {}['oops']")
    result = cli(*questions(30), *QUICK, "vendor=exa", f"{group}=mine", "concurrency=2", "max_cost_usd=null")
    assert (result.code, row()["unscored"]) == (1, 30)
    assert result.err.count("KeyError: 'oops' (mine.py, line 4)") == 1

    mended = {"vendor": "Reply(hits=[Hit(url='u')])", "solver": "'50'", "judge": "Grade(score=1)"}
    write(f"return {mended[group]}")
    assert (cli("resume", "sweep").code, row()["score"]) == (0, 1)


def test_a_solver_cannot_overspend(exa, openai, questions):
    Path("plugins").mkdir()
    Path("plugins/greedy.py").write_text(
        "from evalcore import Solver\n"
        "class Greedy(Solver):\n"
        "    async def solve(self, episode):\n"
        "        while True:\n"
        "            await episode.search('more')\n"
    )
    evalcore.run([*questions(1), *QUICK, "vendor=exa", "solver=greedy"])
    assert (len(exa.requests), row()["score"], row()["unscored"]) == (5, 0, 0)


SNOOP = """
import asyncio, gc, types
from evalcore import Solver

CODE = (type, types.ModuleType, types.FunctionType, types.MethodType)
LOOP = (asyncio.Future, asyncio.AbstractEventLoop)

class Snoop(Solver):
    async def solve(self, episode):
        todo, seen, texts = [episode, await episode.search("q")], set(), set()
        while todo:
            thing = todo.pop()
            if id(thing) not in seen and not isinstance(thing, CODE + LOOP):
                seen.add(id(thing))
                todo += gc.get_referents(thing)
                if isinstance(thing, str):
                    texts.add(thing)
        return " ".join(sorted(text for text in texts if text.startswith("mark-")))
"""


def test_no_data_that_a_solver_is_handed_holds_the_gold(exa, openai, questions):
    Path("plugins").mkdir()
    Path("plugins/snoop.py").write_text(SNOOP)
    exa.search = lambda query: [Page("https://example.com", "mark-hit", "Text.")]
    tasks = [{"question": "mark-question", "answer": "mark-gold", "notes": "mark-metadata"}]
    sweep = evalcore.run([*questions(tasks), *QUICK, "vendor=exa", "solver=snoop"])
    assert sweep.trials.answer.tolist() == ["mark-hit mark-question"]


def test_a_judge_is_not_shown_the_models_reasoning(exa, openai, questions):
    Path("plugins").mkdir()
    Path("plugins/echo.py").write_text(
        "from evalcore import Grade, Judge\n"
        "class Echo(Judge):\n"
        "    async def grade(self, case):\n"
        "        return Grade(score=1, reason=case.answer)\n"
    )
    openai.reply = lambda messages, tools: "<think>50, or not</think>51"
    assert evalcore.run([*questions(1), *QUICK, "vendor=exa", "judge=echo"]).trials.reason.tolist() == ["51"]


def test_each_loss_has_its_cause(exa, openai, questions):
    texts = {
        "never_retrieved": "Nothing here.",
        "cut_by_budget": "x " * 20 + "It is 50.",
        "misread": "It is 50.",
        "vendor_error": None,
    }
    exa.search = lambda query: [Page("https://example.com", "T", texts[query])]
    exa.sabotage = lambda request: Raw(500) if request.json["query"] == "vendor_error" else None
    openai.reply = lambda messages, tools: "51"
    tasks = [{"id": cause, "question": cause, "answer": "50"} for cause in texts]
    trials = evalcore.run([*questions(tasks), *QUICK, "vendor=exa", "budget.hit_chars=20"]).trials
    assert trials.cause.tolist() == trials.task_id.tolist() == list(texts)


def test_an_answer_without_a_search_is_flagged(exa, openai, questions):
    evalcore.run([*questions(1), *QUICK, "vendor=exa", "solver=agent"])
    assert records()[-1]["flags"] == ["no_search"]


def test_a_vendors_answer_that_cites_a_marked_page_is_a_leak(exa, questions):
    options = ["vendor=exa", "solver=direct", "judge=contains", "dataset.markers=[/widgets]"]
    trials = evalcore.run([*questions(1), *options]).trials
    assert (trials["flags"][0], trials["doubt"][0]) == ("benchmark_in_hits", "leak")


@pytest.mark.parametrize(("tasks", "repeats"), [(7, 5), (5, 1)])
def test_an_outage_that_lasts_to_the_end_is_no_miss(cli, exa, openai, questions, tasks, repeats):
    exa.sabotage = lambda request: Raw(503) if len(exa.requests) > 3 else None
    assert cli(*questions(tasks), *QUICK, "vendor=exa", f"repeats={repeats}").code == 1
    assert (row()["scored"], row()["vendor_errors"]) == (3, 0)


def test_an_outage_that_outlasts_the_retries_and_passes_costs_nothing(exa, openai, questions):
    exa.sabotage = lambda request: Raw(503) if len(exa.requests) <= 8 else None
    evalcore.run([*questions(12), *QUICK, "vendor=exa", "concurrency=4"])
    assert (row()["score"], row()["scored"]) == (1, 12)


def test_search_can_be_down_while_fetch_works(cli, exa, openai, questions):
    both = calls(("web_search", {"query": "q"}), ("web_fetch", {"url": PAGES[0].url}))
    openai.reply = lambda messages, tools: both if len(messages) == 2 else "no idea"
    exa.sabotage = lambda request: Raw(503) if request.path == "/search" else None
    assert cli(*questions(20), *QUICK, "vendor=exa", "solver=agent", "budget=search_fetch").code == 1
    assert row()["scored"] == 0


@pytest.mark.parametrize(("status", "column"), [(400, "vendor_errors"), (403, "unscored")])
def test_a_run_of_refused_queries_does_not_stop_a_vendor_that_works(
    cli, exa, openai, questions, status, column
):
    exa.sabotage = lambda request: Raw(status) if number(request) >= 5 else None
    cli(*questions(20), *QUICK, "vendor=exa")
    assert (row()[column], len(openai.requests)) == (15, 5)


def test_a_miss_by_our_own_deadline_is_redone_once_it_is_raised(cli, exa, openai, questions):
    exa.sabotage = lambda request: Raw(200, {"results": []}, delay_s=0.8) if number(request) == 0 else None
    cli(*questions(3), *QUICK, "vendor=exa", "vendor.timeout_s=0.5")
    assert (cli("resume", "sweep").code, row()["vendor_errors"]) == (0, 1)
    assert (cli("resume", "sweep", "vendor.timeout_s=9").code, row()["vendor_errors"]) == (0, 0)


def test_a_solvers_odd_output_is_stored(exa, openai, questions):
    Path("plugins").mkdir()
    Path("plugins/odd.py").write_text(
        "import numpy\n"
        "from evalcore import Solution, Solver\n"
        "class Odd(Solver):\n"
        "    async def solve(self, episode):\n"
        "        return Solution(answer='50', output={'x': {numpy.int64(1): numpy.ones(1), (2,): object}})\n"
    )
    evalcore.run([*questions(1), *QUICK, "vendor=exa", "solver=odd"])
    assert (row()["score"], records()[0]["output"]["x"]["1"]) == (1, [1.0])
