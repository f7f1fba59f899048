"""A folder of each released format opens whole. They were written against emulators, and are never edited."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import evalcore

FORMATS = Path(__file__).with_name("formats")


@pytest.fixture(params=[1])
def folder(request):
    return shutil.copytree(FORMATS / str(request.param), "sweep")


def test_the_reports_are_rebuilt_with_every_column_and_value(cli, folder):
    names = ["summary.csv", "trials.csv", "comparisons.csv"]
    before = [pd.read_csv(Path(folder, name)) for name in names]
    assert cli("report", folder).code == 0
    for name, frame in zip(names, before, strict=True):
        pd.testing.assert_frame_equal(pd.read_csv(Path(folder, name))[frame.columns], frame)
    assert "A widget holds at most 50 items." in cli("show", folder, "t0").out


def test_a_resume_does_only_the_unscored_trial(cli, folder, exa, openai):
    openai.reply = lambda messages, tools: "CORRECT"
    assert cli("resume", folder).code == 0
    assert (len(exa.requests), len(openai.requests)) == (0, 1)
    assert evalcore.load(folder).complete
