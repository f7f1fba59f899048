"""Sweeps that the release of format 2 wrote, with its CSV files. `write_fixture.py` says what each holds."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import evalcore
from tests.store.write_fixture import AGENT, FORMATS, Market

FINISHED = ["race", "pairs", "labelled", "command"]
ROW_NAMES = {"summary": ["cell"], "trials": ["cell", "task_id", "repeat"], "comparisons": ["a", "b"]}
# The release let imagined disagreements move these by up to a point. The intervals are as released.
CORRECTED = {
    "summary": {"corrected_score": [0.833333333333, 0.438492063492, 0.224358974359]},
    "comparisons": {"corrected_diff": [0.3966049383, 0.6225490196, 0.2134831461]},
}


@pytest.fixture
def market(serve):
    return Market(serve)


@pytest.fixture
def resume(cli, market):
    """Continue a copy of a folder, and give the number of requests that each service got."""

    def run(name, *overrides):
        if not Path("sweep").exists():
            copy(name)
        paid = {path: path.read_bytes() for path in Path("sweep").glob("records/*")}
        result = cli("resume", "sweep", "trust=true", *overrides)
        assert result.code == 0, result.err
        assert {path: path.read_bytes() for path in paid} == paid
        return market.bill()

    return run


def copy(name):
    """The folder without its CSV files, as if it had been written in the working directory."""
    shutil.copytree(FORMATS / f"2-{name}", "sweep", ignore=shutil.ignore_patterns("*.csv"))
    manifest = Path("sweep/sweep.json")
    manifest.write_text(manifest.read_text().replace('"/data', f'"{Path.cwd()}'))
    Path("agent.py").write_text(AGENT)


def table(folder, name):
    frame = pd.read_csv(Path(folder, f"{name}.csv")).set_index(ROW_NAMES[name])
    return frame.assign(**CORRECTED.get(name, {})) if folder == FORMATS / "2-labelled" else frame


def as_diagnosed_now(released, now):
    """A task on which the vendors agree against the gold is flagged, and no longer blamed on them."""
    if "cause" not in released:
        return released
    is_stale = now["flags"].reindex(released.index) == "against_gold"
    released = released.assign(
        cause=released["cause"].mask(is_stale & (released["cause"] == "never_retrieved"))
    )
    return released.drop(columns="flags") if is_stale.any() else released


def comparable(name, file, now):
    """A released table, and today's rows and columns of the same names.

    The cells of `agent` have two budgets, which the release ranked apart. In one ranking they have other
    ranks, and further pairs.
    """
    released = as_diagnosed_now(table(FORMATS / f"2-{name}", file), now)
    if name == "agent" and file == "summary":
        assert now["rank"].tolist() == [1, 3, 4, 5, 2]
        released = released.drop(columns="rank")
    if name == "agent" and file == "comparisons":
        now = now[now["axis"] != "vendor+budget"]
    return now[released.columns], released


def assert_released_figures(name):
    """Columns may be added. Each released one has the same rows and values."""
    for file in ROW_NAMES:
        pd.testing.assert_frame_equal(
            *comparable(name, file, table("sweep", file)), obj=file, check_dtype=False
        )


def assert_released_trials_stand(name):
    released = as_diagnosed_now(table(FORMATS / f"2-{name}", "trials"), table("sweep", "trials")).query(
        "status != 'unscored'"
    )
    now = table("sweep", "trials").loc[released.index, released.columns]
    pd.testing.assert_frame_equal(now, released, check_dtype=False)


@pytest.mark.parametrize("name", ["agent", *FINISHED])
def test_a_report_gives_the_released_figures(cli, name):
    copy(name)
    assert cli("report", "sweep").code == 0
    assert_released_figures(name)


@pytest.mark.parametrize("name", ["agent", *FINISHED])
def test_python_gets_the_released_figures(name):
    copy(name)
    sweep = evalcore.load("sweep")
    for file, row_names in ROW_NAMES.items():
        frame, released = comparable(name, file, getattr(sweep, file).set_index(row_names))
        released = released.select_dtypes("number").dropna(axis=1, how="all")
        frame = frame[released.columns]
        assert list(frame.index) == list(released.index)
        assert frame.astype(float).to_numpy() == pytest.approx(released.to_numpy(), nan_ok=True)


@pytest.mark.parametrize("name", FINISHED)
def test_a_finished_sweep_resumes_with_no_call(resume, name):
    assert resume(name) == {}
    assert_released_figures(name)


def test_a_resume_pays_only_for_the_unscored_trial(resume):
    # Two turns, a grade, and a search: the other budget's was made at another address, so it is not reused.
    one_trial = {"exa": 1, "openai": 3}
    assert resume("agent") == one_trial
    assert evalcore.load("sweep").complete
    assert_released_trials_stand("agent")
    assert resume("agent") == one_trial


@pytest.mark.slow
def test_another_repeat_of_an_agent_shares_its_searches_between_budgets(resume):
    # The agent searches twice where a vendor does not know the answer, and Exa's other cell reuses all.
    # Exa also has the unscored trial's search.
    bill = resume("agent", "repeats=3")
    assert (bill["exa"], bill["tavily"], bill["brave"]) == (1 + 8 + 1, 8 + 2, 8 + 5)
    assert set(evalcore.load("sweep").summary["scored"]) == {24}
    assert_released_trials_stand("agent")


def test_a_race_that_is_turned_off_pays_only_for_the_searches_it_had_saved(resume):
    copy("race")
    stored = evalcore.load("sweep").calls.query("account == 'search'")["cell"].value_counts()
    left = {cell.partition("_")[0]: 81 - searches for cell, searches in stored.items()}
    assert resume("race", "race=null") == left
    assert set(evalcore.load("sweep").summary["scored"]) == {81}
    assert_released_trials_stand("race")


def test_another_repeat_pays_only_for_its_own_pairs(resume):
    pairs_in_both_orders = 3 * 2
    bill = resume("pairs", "repeats=3")
    assert bill == {"exa": 8, "tavily": 8, "brave": 8, "openai": 8 * pairs_in_both_orders}
    assert_released_trials_stand("pairs")


def test_another_vendor_leaves_the_labelled_cells_as_they_were(resume):
    assert resume("labelled", "vendor=exa_fast") == {"exa": 37, "openai": 2 * 37}
    assert_released_trials_stand("labelled")
    released = table(FORMATS / "2-labelled", "summary")[["score", "labelled_tasks", "corrected_score"]]
    pd.testing.assert_frame_equal(table("sweep", "summary").loc[released.index, released.columns], released)


@pytest.mark.slow
def test_another_repeat_runs_the_users_agent_once_for_each_new_trial(resume):
    assert resume("command", "repeats=3") == {"exa": 6, "tavily": 6, "brave": 6, "openai": 18}
    assert_released_trials_stand("command")
