"""Resuming, extending and re-judging are all "planned minus stored"."""

import os
import shutil
from pathlib import Path

import pytest

import evalcore
from evalcore.plan.planning import make_plan
from evalcore.plan.remaining import remaining_work
from tests.emulators.tavily import Tavily
from tests.scenarios import QUICK, queries, row

pytestmark = pytest.mark.usefixtures("no_reports")

TASKS = [{"id": f"t{n}", "question": f"Widget {n}?", "answer": "50"} for n in range(3)]


@pytest.fixture
def first(cli, exa, openai, questions):
    command = [*questions(TASKS), *QUICK, "vendor=exa"]
    assert cli(*command).code == 0
    exa.requests.clear()
    openai.requests.clear()
    return command


def left_to_do(*command):
    plan = make_plan(command)
    return remaining_work(plan, plan.folder)


def test_what_cannot_change_a_result_repeats_no_call(cli, first, exa, openai):
    changes = [
        "concurrency=1",
        "vendor.timeout_s=9",
        "vendor.rps=99",
        "model.client=litellm",
        "vendor=exa_auto",
    ]
    for change in changes:
        work = left_to_do(*first, change)
        assert (work.jobs, len(work.manifest.cells)) == ([], 1), change
    assert cli(*first, *changes, "judge=contains").code == 0
    assert (exa.requests, openai.requests, row()["scored"]) == ([], [], 3)


def test_what_can_change_a_result_is_a_new_cell(cli, first, exa, openai):
    for change, searches in [
        ("vendor.params.type=fast", 3),
        ("budget.hits=2", 3),
        ("model.params.seed=1", 0),
    ]:
        work = left_to_do(*first, change)
        bought = sum(not job.reuses_search for job in work.jobs)
        assert (len(work.manifest.cells), len(work.jobs), bought) == (2, 3, searches), change
    assert cli("resume", "sweep", "model.params.temperature=1").code == 0
    assert (len(exa.requests), len(openai.requests)) == (0, 3)
    assert evalcore.load("sweep").summary.scored.tolist() == [3, 3]


def test_only_a_reworded_task_is_redone(cli, first, exa, questions):
    questions([TASKS[0] | {"question": "Reworded?"}, *TASKS[1:]])
    assert cli("resume", "sweep").code == 0
    assert (queries(exa), row()["scored"]) == (["Reworded?"], 3)


def test_a_changed_prompt_is_announced_and_redone(cli, first, exa, openai):
    Path("p.md").write_text("Be brief.")
    cli(*first, "out=other", "solver.prompt=p.md")
    Path("p.md").write_text("Be very brief.")
    assert cli("rejudge", "other", "judge=contains").code == 0
    assert "redo=stale" in cli("resume", "other").err
    cli("resume", "other", "redo=stale")
    assert (len(exa.requests), len(openai.requests), row(folder="other")["scored"]) == (3, 6, 3)


def test_a_vendor_and_then_a_repeat_are_added(cli, first, exa, serve):
    tavily = serve(Tavily())
    assert cli("resume", "sweep", "vendor=tavily").code == 0
    assert (len(exa.requests), len(tavily.requests)) == (0, 3)
    assert cli("resume", "sweep", "repeats=2").code == 0
    assert (len(exa.requests), len(tavily.requests)) == (3, 6)
    assert row("exa_auto")["scored"] == row("tavily_fast")["scored"] == 6


def test_corrected_gold_is_judged_again_with_no_search_and_no_key(cli, first, exa, questions):
    del os.environ["EXA_API_KEY"], os.environ["OPENAI_API_KEY"]
    questions([TASKS[0] | {"answer": "51"}, *TASKS[1:]])
    assert cli("rejudge", "sweep").code == 0
    assert (row()["score"], exa.requests) == (pytest.approx(2 / 3), [])


def test_rejudging_changes_the_score_and_keeps_the_earlier_judge(cli, first, exa, openai):
    openai.reply = lambda messages, tools: "INCORRECT"
    assert cli("rejudge", "sweep", "judge=simpleqa", "judge.model.client=http").code == 0
    assert (row()["score"], exa.requests, len(openai.requests)) == (0, [], 3)
    assert evalcore.load("sweep").judged("exact").score.tolist() == [1, 1, 1]
    assert cli("rejudge", "sweep", "vendor=tavily").code == 2


def test_a_folder_resumes_from_elsewhere_and_without_its_dataset(cli, first, exa, tmp_path, monkeypatch):
    Path("questions.jsonl").unlink()
    shutil.move("sweep", "moved")
    monkeypatch.chdir("moved")
    result = cli("resume", ".", "repeats=2")
    assert (result.code, len(exa.requests)) == (0, 3)
    assert "tasks stored in the folder" in result.err


def test_a_moved_dataset_is_the_same_cell(cli, first, exa):
    shutil.move("questions.jsonl", "renamed.jsonl")
    assert cli("resume", "sweep", "dataset.path=renamed.jsonl").code == 0
    assert (row()["scored"], exa.requests) == (3, [])


def test_overlapping_datasets_pay_for_a_shared_task_once(cli, exa, openai, questions):
    questions(TASKS[:2])
    shutil.move("questions.jsonl", "fewer.jsonl")
    assert cli(*questions(TASKS), *QUICK, "vendor=exa", "dataset.path=fewer.jsonl,questions.jsonl").code == 0
    assert (len(exa.requests), sorted(evalcore.load("sweep").summary.scored)) == (3, [2, 3])


@pytest.mark.reports
def test_somebody_elses_files_are_not_overwritten(cli, first):
    Path("summary.csv").write_text("mine")
    assert cli(*first, "out=.").code == 2
    assert Path("summary.csv").read_text() == "mine"


def test_each_cell_keeps_its_own_tasks_and_repeats(cli, first, exa, serve):
    tavily = serve(Tavily())
    cli("resume", "sweep", "vendor=tavily", "limit=1", "repeats=2")
    for command in (["resume"], ["resume", "vendor=tavily"], ["rejudge", "judge=contains"]):
        assert cli(command[0], "sweep", *command[1:]).code == 0
        assert evalcore.load("sweep").summary.scored.tolist() == [3, 2]
    assert (len(exa.requests), len(tavily.requests)) == (0, 2)


def test_narrowing_is_announced_and_a_later_limit_replaces_stored_ids(cli, first, exa):
    assert "leave the reports" in cli("resume", "sweep", "ids=t1").err
    cli("resume", "sweep", "limit=3")
    assert (row()["scored"], exa.requests) == (3, [])


def test_a_new_preset_keeps_what_tells_it_apart(cli, first, exa):
    cli(*first, "out=other", "vendor.params.type=fast", "vendor.params.category=news")
    cli("resume", "other", "vendor=exa_deep")
    assert (exa.requests[-1].json["type"], exa.requests[-1].json["category"]) == ("deep", "news")


def test_going_back_to_an_earlier_judge_is_free(cli, first, openai):
    openai.reply = lambda messages, tools: "CORRECT" if "NOT_ATTEMPTED" in str(messages) else "YES"
    cli("rejudge", "sweep", "judge=simpleqa", "judge.model.client=http")
    cli("rejudge", "sweep", "judge=relevance", "judge.model.name=gpt-4.1-mini")
    paid = len(openai.requests)
    assert (cli("rejudge", "sweep", "judge=simpleqa").code, len(openai.requests)) == (0, paid)
    assert row()["judge"] == "simpleqa"


def test_rejudge_keeps_the_stored_tasks_when_the_file_has_changed(cli, first, questions):
    questions([{"question": "Something else?", "answer": "1"}])
    assert (cli("rejudge", "sweep", "judge=contains").code, row()["scored"]) == (0, 3)


def test_another_file_that_shares_one_question_is_another_cell(cli, first):
    Path("other.csv").write_text("question,answer\nWidget 0?,50\nA?,1\nB?,2\n")
    cli("resume", "sweep", "dataset.path=other.csv")
    assert evalcore.load("sweep").summary.scored.tolist() == [3, 3]


def test_plan_prices_an_extension(cli, first, exa):
    assert "6 trials to do" in cli("plan", "sweep", "repeats=3").out
    assert exa.requests == []
