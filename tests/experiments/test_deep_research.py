"""DeepSearchQA and FRAMES, from their publishers' files to a score."""

import json

import pytest

import evalcore
from tests.emulators.openai import calls, text_of

pytestmark = pytest.mark.usefixtures("no_reports")

MARKS = {"parts": [{"part": "a", "found": True}, {"part": "b", "found": False}], "extra": []}


def model(messages, tools):
    if tools:
        return "a" if messages[-1]["role"] == "tool" else calls(("web_search", {"query": "q"}))
    return json.dumps(MARKS) if "<expected>" in text_of(messages) else "CORRECT"


@pytest.mark.parametrize(
    ("dataset", "path", "expected"),
    [
        ("deepsearchqa", "deepsearchqa/DSQA-full.csv", {"score": 2 / 3, "recall": 0.5, "fully_correct": 0}),
        ("frames", "frames/test.tsv", {"score": 1}),
    ],
)
def test_a_preset_runs(exa, openai, public_data, dataset, path, expected):
    openai.reply = model
    command = [f"dataset={dataset}", f"dataset.path={public_data / path}", "vendor=exa", "limit=2"]
    sweep = evalcore.run([*command, "model.client=http", "judge.model.client=http", "out=sweep"])
    assert sweep.summary.loc[0, list(expected)].to_dict() == pytest.approx(expected)
    assert len(exa.requests) == 2
