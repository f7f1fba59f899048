"""The main job on real input: one command ranks ten setups from their recorded replies.

`recorded_figures/` holds that run's CSV files as the release of format 2 wrote them, without text or times.
"""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.recorded_run import SETUPS, RecordedRun

FIGURES = Path(__file__).with_name("recorded_figures")


@pytest.mark.slow
def test_one_command_gives_the_published_scores_and_the_released_figures(public_data, serve):
    run = RecordedRun(public_data / "recorded-run", serve)
    command = [sys.executable, "-m", "evalcore", "-m", f"vendor={','.join(SETUPS)}", *run.overrides()]

    result = subprocess.run(command, capture_output=True, text=True, check=False)

    assert result.returncode == 0, result.stderr
    points = (100 * pd.read_csv("sweep/summary.csv", index_col="vendor")["score"]).round()
    assert points.to_dict() == pytest.approx(run.published_points, abs=1)
    assert sum(len(vendor.requests) for vendor in run.vendors.values()) == 1000

    trials = pd.read_csv("sweep/trials.csv", dtype=str, keep_default_na=False)
    as_recorded = [trial.answer == run.said(trial.vendor, trial.task_id) for trial in trials.itertuples()]
    assert sum(as_recorded) >= 990

    for name in ("summary.csv", "trials.csv", "comparisons.csv"):
        released = pd.read_csv(FIGURES / name)
        pd.testing.assert_frame_equal(pd.read_csv(Path("sweep", name))[released.columns], released, obj=name)
