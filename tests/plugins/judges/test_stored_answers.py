"""What the judges are given by a run, and by the resume of a released folder."""

import shutil
from pathlib import Path

import pytest

import evalcore
from evalcore.store.reader import Store
from tests.emulators.openai import text_of

pytestmark = pytest.mark.usefixtures("no_reports")

RELEASED_FOLDER = Path(__file__).parents[2] / "store" / "formats" / "1"
OWN_JUDGE = """
from evalcore import Grade, Judge

class Mine(Judge):
    async def grade(self, case):
        return Grade(score="50" in case.answer)
"""


def test_no_judge_sees_the_reasoning(exa, openai, questions):
    Path("plugins").mkdir()
    Path("plugins/mine.py").write_text(OWN_JUDGE)
    judge_prompts = []

    def reply(messages, tools):
        if "<answer>" not in text_of(messages):
            return "<think>Perhaps 50. No.</think>\n70"
        judge_prompts.append(text_of(messages))
        return "It is not CORRECT.\n</think>\nINCORRECT"

    openai.reply = reply
    models = ["model=gpt-4.1", "model.client=http", "judge.model=gpt-4.1", "judge.model.client=http"]
    sweep = evalcore.run(["-m", "vendor=exa", "judge=simpleqa,contains,mine", *models, *questions(1)])

    (cell,) = sweep.summary.to_dict("records")
    assert [cell["score"], cell["contains_score"], cell["mine_score"]] == [0, 0, 0]
    (prompt,) = judge_prompts
    assert "<answer>70</answer>" in prompt


def test_a_released_folder_is_graded_again_only_where_that_is_free(cli, exa, openai):
    folder = Path(shutil.copytree(RELEASED_FOLDER, "sweep"))
    openai.reply = lambda messages, tools: "CORRECT"

    def judge_keys():
        cell = Store(folder).manifest.cells[0]
        return {judge.config["name"]: judge.key for judge in cell.judges if judge.active}

    before = judge_keys()
    assert cli("resume", folder, "trust=true").code == 0

    after = judge_keys()
    assert after["exact"] != before["exact"]
    assert after["simpleqa"] == before["simpleqa"]
    sweep = evalcore.load(folder)
    assert sweep.complete
    assert sweep.trials["exact_score"].notna().all()
    # The one request is for the verdict that the folder lacked.
    assert (len(exa.requests), len(openai.requests)) == (0, 1)
