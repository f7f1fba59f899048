"""Plugins open and close once for a run, and nothing that they raise can hang it."""

from pathlib import Path
from textwrap import dedent, indent

import pytest

import evalcore
from tests.scenarios import QUICK, row

pytestmark = pytest.mark.usefixtures("no_reports")

WORK = {
    "vendor": ("Backend", "search(self, query, count, http)", "Reply(hits=[Hit(url='u', text='50')])"),
    "solver": ("Solver", "solve(self, episode)", "'50'"),
    "judge": ("Judge", "grade(self, case)", "Grade(score=1)"),
}


def write_plugin(group, members="", before_the_work="pass"):
    base, signature, result = WORK[group]
    Path("plugins").mkdir(exist_ok=True)
    Path("plugins/mine.py").write_text(
        "import asyncio, sys\n"
        "from evalcore import *\n"
        "def note(text):\n"
        "    with open('events', 'a') as file:\n"
        "        print(text, file=file)\n"
        f"class Mine({base}):\n"
        f"    {'price: Price = Price(search=0)' if group == 'vendor' else ''}\n"
        f"    async def {signature}:\n"
        f"{indent(dedent(before_the_work), ' ' * 8)}\n"
        f"        return {result}\n"
        f"{indent(dedent(members), ' ' * 4)}\n"
    )


def events():
    return Path("events").read_text().split("\n")[:-1]


NOTING = """
    async def aopen(self):
        note(f"open {id(asyncio.current_task())} {id(asyncio.get_running_loop())}")
    async def aclose(self):
        note(f"close {id(asyncio.current_task())} {id(asyncio.get_running_loop())}")
"""


@pytest.mark.parametrize("group", WORK)
def test_a_plugin_is_opened_and_closed_once_in_one_task_of_the_runs_loop(exa, openai, questions, group):
    write_plugin(group, NOTING, "note(f'work {id(asyncio.get_running_loop())}')")
    evalcore.run([*questions(2), *QUICK, "vendor=exa", f"{group}=mine", "budget.hits=1,2"])
    opening, *work, closing = (event.split() for event in events())
    assert (opening[0], closing) == ("open", ["close", *opening[1:]])
    assert work == [["work", opening[2]]] * 4


def test_the_blocking_open_comes_first_and_outside_the_loop(openai, questions):
    write_plugin(
        "vendor", NOTING + "    def open(self):\n        note(asyncio.run(asyncio.sleep(0, 'sync')))"
    )
    evalcore.run([*questions(1), *QUICK, "vendor=mine"])
    assert [event.split()[0] for event in events()] == ["sync", "open", "close"]


@pytest.mark.parametrize(
    "error", ["Refusal('No server.')", "OSError('No server.')", "asyncio.CancelledError()"]
)
def test_a_failure_to_open_is_refused_with_nothing_spent_or_left(cli, exa, openai, questions, error):
    write_plugin("judge", f"async def aopen(self):\n    raise {error}")
    result = cli(*questions(), *QUICK, "vendor=exa", "judge=mine")
    assert (result.code, exa.requests, Path("sweep").exists()) == (2, [], False)
    assert "No server." in result.err or "The judge 'mine' failed to start" in result.err


def test_a_later_refusal_closes_what_was_opened(cli, exa, openai, questions):
    write_plugin("solver", NOTING)
    Path("file").touch()
    assert cli(*questions(), *QUICK, "vendor=exa", "solver=mine", "out=file/sweep").code == 2
    assert [event.split()[0] for event in events()] == ["open", "close"]


def test_a_failure_to_close_costs_only_a_warning(cli, exa, openai, questions):
    write_plugin("solver", "async def aclose(self):\n    raise OSError('Gone.')")
    result = cli(*questions(), *QUICK, "vendor=exa", "solver=mine")
    assert (result.code, row()["scored"]) == (0, 3)
    assert "The solver 'mine' did not close cleanly: OSError: Gone." in result.err


@pytest.mark.slow
@pytest.mark.parametrize("group", WORK)
@pytest.mark.parametrize(
    "failure",
    [
        "raise asyncio.CancelledError",
        "asyncio.current_task().cancel(); await asyncio.sleep(1)",
        "raise BaseExceptionGroup('tools', [asyncio.CancelledError()])",
        "sys.exit(1)",
    ],
)
def test_a_plugin_that_is_cancelled_or_exits_leaves_one_unscored_trial(
    cli, exa, openai, questions, group, failure
):
    question = {"vendor": "query", "solver": "episode.question", "judge": "case.task.question"}[group]
    write_plugin(group, before_the_work=f"if 'widget 1' in {question}:\n    {failure}")
    result = cli(*questions(3), *QUICK, "vendor=exa", f"{group}=mine", "concurrency=1")
    assert (result.code, row()["scored"], row()["unscored"]) == (1, 2, 1)
    assert "1 trial unscored" in result.err


def test_a_call_that_the_solver_stops_waiting_for_is_still_recorded(exa, openai, questions):
    exa.delay_s = 0.2
    impatient = """
        try:
            await asyncio.wait_for(episode.search("slow"), 0.01)
        except TimeoutError:
            pass
    """
    write_plugin("solver", before_the_work=impatient)
    evalcore.run([*questions(1), *QUICK, "vendor=exa", "solver=mine"])
    assert (row()["score"], row()["search_cost_usd"]) == (1, 0.007)
