"""Grades that format 1 paid for are kept."""

import json
import shutil
from pathlib import Path

import pytest

import evalcore

pytestmark = pytest.mark.usefixtures("no_reports")

RELEASED = Path(__file__).parents[1] / "store" / "formats" / "1"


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
