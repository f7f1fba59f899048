"""Grades that format 1 paid for are kept."""

import json
import shutil
from pathlib import Path

import pytest

import evalcore

RELEASED = Path(__file__).parents[1] / "store" / "formats" / "1"


@pytest.fixture
def released(cli, exa, openai):
    """The released folder, finished."""
    shutil.copytree(RELEASED, "sweep")
    openai.reply = lambda messages, tools: "CORRECT"
    assert "<think>" not in cli("resume", "sweep", "trust=true").err


def test_a_kept_grade_of_an_answer_with_its_reasoning_is_announced(cli, released):
    path = Path("sweep/records/00001-0.jsonl")
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    first_trial = next(line for line in lines if line["record"] == "trial" and line["answer"])
    first_trial["answer"] = "<think>Perhaps 49.</think> 50"
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    assert "graded 1 answer with the model's <think> text in view" in cli("resume", "sweep").err


def test_gold_urls_that_are_newly_read_cost_nothing_until_a_judge_needs_them(cli, openai, questions):
    shutil.copytree(RELEASED, "sweep")
    manifest = json.loads(Path("sweep/sweep.json").read_text())
    for cell in manifest["cells"]:
        for described in (cell["config"], cell["options"]):
            described["dataset"]["path"] = str(Path("questions.jsonl").absolute())
    Path("sweep/sweep.json").write_text(json.dumps(manifest))
    (stored,) = Path("sweep/tasks").iterdir()
    tasks = [json.loads(line) for line in stored.read_text().splitlines()]
    url = "https://example.com/widgets"
    questions(
        [{"id": t["id"], "question": t["question"], "answer": t["gold"], "source_url": url} for t in tasks]
    )
    openai.reply = lambda messages, tools: "CORRECT"

    assert cli("rejudge", "sweep", "trust=true").code == cli("rejudge", "sweep").code == 0
    assert len(openai.requests) == 1  # the one trial that the folder left unscored
    assert cli("rejudge", "sweep", "judge=source_recall").code == 0
    assert evalcore.load("sweep").summary.score.max() == 0.75  # the fourth search had failed
