"""Changes between two commands that must neither keep a wrong result nor buy a right one again."""

import os
from pathlib import Path

import pytest

import evalcore
from evalcore import Judge, registry
from tests.emulators.tavily import Tavily
from tests.scenarios import QUICK, row

pytestmark = pytest.mark.usefixtures("no_reports")

TASKS = [{"id": f"t{n}", "question": f"Widget {n}?", "answer": "50"} for n in range(4)]
WITH_WRONG_GOLD = [TASKS[0] | {"answer": "51"}, *TASKS[1:]]

SOLVER = """
from evalcore import Solver

class Mine(Solver):
    uses_model = False
    version = {version}

    async def solve(self, episode):
        await episode.search(episode.question)
        return {answer}
"""
JUDGE = """
from evalcore import Grade, Judge

class Strict(Judge):
    async def grade(self, case):
        return Grade(score={score})
"""


def write_plugin(name, source):
    Path("plugins").mkdir(exist_ok=True)
    Path(f"plugins/{name}.py").write_text(source)


def test_removing_a_request_field_makes_a_new_cell(cli, exa, openai, questions):
    plain = [*questions(2), *QUICK, "vendor=exa,none"]
    removed = [*plain, "vendor.params.numResults=null"]
    commands = [plain, removed]
    for command in [*commands, *commands, ["resume", "sweep"], ["rejudge", "sweep"]]:
        assert cli(*command).code == 0
    assert sorted("numResults" in request.json for request in exa.requests) == [False, False, True, True]
    summary = evalcore.load("sweep").summary
    assert sorted(summary.cell) == ["exa_auto", "exa_auto without numResults", "none"]
    assert summary.scored.tolist() == [2, 2, 2]


@pytest.mark.parametrize("way", ["resume", "out", pytest.param("workers", marks=pytest.mark.slow)])
def test_corrected_gold_reaches_the_cells_that_the_command_does_not_name(
    cli, serve, exa, openai, questions, way
):
    serve(Tavily())
    command = [*questions(WITH_WRONG_GOLD), *QUICK]
    cli(*command, "vendor=exa")
    questions(TASKS)
    del os.environ["EXA_API_KEY"]
    starts = {"resume": ["resume", "sweep"], "out": command, "workers": ["resume", "sweep", "workers=2"]}
    result = cli(*starts[way], "vendor=tavily")
    assert result.code == 0
    assert "The gold of 1 task has changed, so the stored answers of exa_auto are graded again" in result.err
    assert (evalcore.load("sweep").summary.score.tolist(), len(exa.requests)) == ([1, 1], 4)


def test_a_cell_that_was_graded_again_can_still_be_extended(cli, serve, exa, openai, questions):
    serve(Tavily())
    cli(*questions(WITH_WRONG_GOLD), *QUICK, "vendor=exa")
    questions(TASKS)
    cli("resume", "sweep", "vendor=tavily")
    assert (cli("resume", "sweep", "repeats=2").code, row("exa_auto")["scored"]) == (0, 8)


def test_a_cell_that_cannot_be_graded_again_refuses_the_run(cli, exa, openai, questions):
    write_plugin("mine", SOLVER.format(version=1, answer='"50"'))
    command = [*questions(WITH_WRONG_GOLD), *QUICK, "vendor=exa"]
    cli(*command, "solver=mine")
    questions(TASKS)
    Path("plugins/mine.py").unlink()
    result = cli(*command, "solver=rag")
    assert (result.code, len(exa.requests)) == (2, 4)
    assert "must be graded again to be compared" in result.err


def test_a_judges_new_version_reaches_every_cell(cli, serve, exa, openai, questions, monkeypatch):
    serve(Tavily())
    cli(*questions(TASKS), *QUICK, "vendor=exa")
    monkeypatch.setattr(registry.find(Judge, "exact"), "version", 99)
    assert cli("resume", "sweep", "vendor=tavily").err.count("The judge 'exact' has a new version") == 1
    old, new = evalcore.load("sweep").manifest.cells
    assert (old.judges, len(exa.requests)) == (new.judges, 4)


def test_mending_a_plugin_that_stored_nothing_needs_no_warning(cli, exa, questions):
    write_plugin("mine", SOLVER.format(version=1, answer="1 / 0"))
    assert cli(*questions(2), *QUICK, "vendor=exa", "solver=mine").code == 1
    write_plugin("mine", SOLVER.format(version=1, answer='"50"'))
    for _ in range(2):
        result = cli("resume", "sweep")
        assert (result.code, "changed" in result.err) == (0, False)


def test_an_edited_judge_grades_every_cell_again(cli, serve, exa, openai, questions):
    serve(Tavily())
    write_plugin("strict", JUDGE.format(score=0))
    cli(*questions(2), *QUICK, "vendor=exa", "judge=strict")
    write_plugin("strict", JUDGE.format(score=1))
    assert cli("resume", "sweep", "vendor=tavily").code == 0
    assert (evalcore.load("sweep").summary.score.tolist(), len(exa.requests)) == ([1, 1], 2)
