"""The main job on real input: one command ranks ten setups from their recorded replies.

`recorded_figures/` holds that run's CSV files as the release of format 2 wrote them, without text or times.
"""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import evalcore
from tests.recorded_run import SETUPS, RecordedRun

FIGURES = Path(__file__).with_name("recorded_figures")


@pytest.mark.slow
def test_one_command_gives_the_published_scores_and_the_released_figures(public_data, serve):
    run = RecordedRun(public_data / "recorded-run", serve)
    command = [sys.executable, "-m", "evalcore", "-m", f"vendor={','.join(SETUPS)}", *run.overrides()]
    command.append("solver.tell_date=false")  # as the release asked

    result = subprocess.run(command, capture_output=True, text=True, check=False)

    assert result.returncode == 0, result.stderr
    points = (100 * pd.read_csv("sweep/summary.csv", index_col="vendor")["score"]).round()
    assert points.to_dict() == pytest.approx(run.published_points, abs=1)
    assert sum(len(vendor.requests) for vendor in run.vendors.values()) == 1000

    trials = pd.read_csv("sweep/trials.csv", dtype=str, keep_default_na=False)
    as_recorded = [trial.answer == run.said(trial.vendor, trial.task_id) for trial in trials.itertuples()]
    assert sum(as_recorded) >= 990

    for name in ("summary.csv", "trials.csv", "comparisons.csv"):
        # Each distinct answer is judged once now, and the diagnosis claims less.
        released = pd.read_csv(FIGURES / name).drop(
            columns=["judge_cost_usd", "cause", "flags"], errors="ignore"
        )
        pd.testing.assert_frame_equal(pd.read_csv(Path("sweep", name))[released.columns], released, obj=name)


@pytest.mark.slow
def test_a_merge_and_a_fallback_join_the_ten_and_each_search_is_bought_once(public_data, serve):
    run = RecordedRun(public_data / "recorded-run", serve)
    vendors = f"vendor={','.join(SETUPS)},tavily_basic+exa_auto"
    free = ["solver=retrieve", "judge=answer_recall", "vendor.linkup_standard.fallback=null,exa_auto"]
    dataset = [option for option in run.overrides() if not option.startswith(("solver", "judge", "model"))]

    summary = evalcore.run([vendors, *dataset, *free]).summary.set_index("vendor")

    assert (len(summary), sum(len(vendor.requests) for vendor in run.vendors.values())) == (12, 1000)
    backed_up = summary.loc["linkup_standard fallback=exa_auto"]
    assert (summary.empty_searches["linkup_standard"], backed_up.empty_searches) == (7, 0)
    assert backed_up.fallback_share == pytest.approx(0.07)
    assert backed_up.score > summary.score["linkup_standard"]
    price = summary.search_cost_per_1000_tasks_usd
    assert price["tavily_basic+exa_auto"] == pytest.approx(price["tavily_basic"] + price["exa_auto"])
