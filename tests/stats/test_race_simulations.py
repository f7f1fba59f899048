"""The figures of docs/reference/races.md, which `pytest -s -m opt_in` prints from here."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from evalcore.stats.betting import AnySize
from evalcore.stats.intervals import ALPHA, FixedSize, compare
from evalcore.stats.power import tasks_to_clear
from evalcore.stats.race import simulated_scores, tasks_for_equals
from tests.stats.races import run_race

MARGIN = 0.05
CAP = 4326
BOARD = [0.83, 0.81, 0.79, 0.78, 0.77, 0.75, 0.74, 0.72, 0.70, 0.66, 0.62, 0.58, 0.50, 0.40]
SIX = [0.93, 0.86, 0.82, 0.76, 0.72, 0.71]


class Case(NamedTuple):
    true_scores: list
    races: int
    trials: int  # expected of a race
    most_share: float = np.inf  # of the trials of the smallest fixed run that is as sure


CASES = {
    "board of 14": Case(BOARD, 500, 4977, most_share=0.6),
    "six": Case(SIX, 1500, 691, most_share=0.6),
    "two, gap 0": Case([0.75, 0.75], 1000, 706),
    "two, gap 0.05": Case([0.775, 0.725], 1500, 402),
    "two, gap 0.10": Case([0.8, 0.7], 2000, 207),
    "two, gap 0.20": Case([0.85, 0.65], 2000, 93),
    "6 equal": Case([0.75] * 6, 300, 4872),
    "14 equal": Case([0.75] * 14, 150, 14_793),
    "one 0.05 above 13": Case([0.8] + [0.75] * 13, 250, 8311),
}


def simulate(true_scores, races):
    """A row for each race."""
    truth = np.array(true_scores)
    random = np.random.default_rng(len(truth))
    rows = []
    for _ in range(races):
        scores = simulated_scores(truth, CAP, random)
        race = run_race(scores, MARGIN)
        interval = AnySize().estimate(scores[race.pick, : race.tasks])
        drops = [(better, worse) for worse, drop in race.drops.items() for better in drop.by]
        rows.append(
            {
                "tasks": race.tasks,
                "trials": sum(map(race.tasks_of, range(len(truth)))),
                "wrong pick": truth[race.pick] <= truth.max() - MARGIN + 1e-9,
                "false worse": any(truth[better] <= truth[worse] for better, worse in drops),
                "covered": bool(interval.low <= truth[race.pick] <= interval.high),
                "flattered": float(interval.mean) - truth[race.pick],
            }
        )
    return pd.DataFrame(rows)


def share_of_fixed_runs_that_settle(true_scores, tasks, runs=2000):
    """The top scorer must pass the score test against -margin for every rival, one-sided."""
    random = np.random.default_rng(tasks)
    rivals = len(true_scores) - 1
    method = FixedSize(look=1 + np.log2(rivals / 2))  # whose two-sided level is 2 * ALPHA / rivals
    gaps = []
    for _ in range(runs):
        scores = simulated_scores(true_scores, tasks, random)
        first, *others = np.argsort(-scores.mean(axis=1))
        gaps.append((scores[first] - scores[others]).astype(np.int8))
    lows = [method.gap_and_p_value(part)[0].low for part in np.split(np.array(gaps), 20)]
    return (np.concatenate(lows) > -MARGIN).all(axis=1).mean()


def test_six_vendors_are_raced_in_about_700_trials_and_the_pick_is_seldom_wrong():
    races = simulate(SIX, 40)
    assert races["trials"].mean() == pytest.approx(691, rel=0.2)
    assert races["wrong pick"].mean() <= ALPHA


@pytest.mark.opt_in
@pytest.mark.parametrize("name", CASES)
def test_races(name):
    case = CASES[name]
    races = simulate(case.true_scores, case.races)
    means = races.mean()
    settles = [f"{(races['tasks'] <= cap).mean():.0%}" for cap in (300, 1000)]
    print(f"\n{name}: {means.round(4).to_dict()}, settles by 300 and 1,000 tasks: {settles}")
    assert means["trials"] == pytest.approx(case.trials, abs=0.03 * case.trials + races["trials"].sem())
    assert max(means["wrong pick"], means["false worse"], 1 - means["covered"]) <= ALPHA
    if len(set(case.true_scores)) == 1:
        needed = tasks_for_equals(len(case.true_scores), MARGIN)
        assert races["tasks"].quantile(0.9) == pytest.approx(needed, rel=0.1)
    if np.isfinite(case.most_share):
        tasks = int(means["trials"] / case.most_share / len(case.true_scores))
        settled = share_of_fixed_runs_that_settle(case.true_scores, tasks)
        print(f"A fixed run that pays 1 / {case.most_share} times as much settles {settled:.1%}")
        assert settled < 0.99


@pytest.mark.parametrize(("runs", "most"), [(300, 0.1), pytest.param(6000, 0.075, marks=pytest.mark.opt_in)])
def test_extending_equal_vendors_in_steps_seldom_gives_a_winner(runs, most):
    random = np.random.default_rng(0)
    gaps = np.array([np.subtract(*simulated_scores([0.75, 0.75], 1000, random)) for _ in range(runs)])
    halving = np.full(runs, False)
    unadjusted = np.full(runs, False)
    for look, tasks in enumerate(range(50, 1001, 50), start=1):
        for won, method in ((halving, FixedSize(look)), (unadjusted, FixedSize())):
            won |= np.isin(compare(gaps[:, None, :tasks], MARGIN, method).verdict[:, 0], ["better", "worse"])
    print(f"\nfalse winner: {halving.mean():.1%}, and {unadjusted.mean():.1%} at 5% each time")
    assert halving.mean() <= most
    assert unadjusted.mean() > 0.15


@pytest.mark.parametrize(
    ("done", "gap", "runs"),
    [
        (50, 0.025, 100),
        *(
            pytest.param(done, gap, 500, marks=pytest.mark.opt_in)
            for done in (50, 100, 300)
            for gap in (0, 0.025, 0.05, 0.1)
        ),
    ],
)
def test_the_further_tasks_that_are_advised_do_settle_it(done, gap, runs):
    random = np.random.default_rng(done)
    truth = [0.75 + gap / 2, 0.75 - gap / 2]
    second = FixedSize(look=2)
    first_tasks = np.array([np.subtract(*simulated_scores(truth, done, random)) for _ in range(runs)])

    def is_settled(gaps, method):
        found = compare(gaps[:, None], MARGIN, method)
        return ((found.ci_low > -MARGIN) | (found.ci_high < MARGIN))[:, 0]

    undecided = first_tasks[~is_settled(first_tasks, FixedSize())]
    for_the_leader = undecided * np.where(undecided.mean(axis=1, keepdims=True) < 0, -1, 1)
    needed = tasks_to_clear(for_the_leader, MARGIN, second.level).clip(done + 1).round().astype(int)
    extended = np.full((len(undecided), max(needed)), np.nan)
    extended[:, :done] = undecided
    for row, tasks in zip(extended, needed, strict=True):
        row[done:tasks] = np.subtract(*simulated_scores(truth, tasks - done, random))
    settled = is_settled(extended, second).mean()
    print(
        f"\nfrom {done} tasks, gap {gap}: {settled:.0%} settled, at a median of {np.median(needed):.0f} tasks"
    )
    assert settled >= 0.8 - 2 * (0.8 * 0.2 / runs) ** 0.5


@pytest.mark.opt_in
@pytest.mark.parametrize(("vendors", "tasks"), [(2, 300), (14, 800)])
def test_a_fixed_run_settles_equal_vendors_with_fewer_trials_than_a_race(vendors, tasks):
    settled = share_of_fixed_runs_that_settle([0.75] * vendors, tasks, runs=1000)
    print(f"\n{vendors} equal vendors, {tasks} tasks: a fixed run settles {settled:.1%}")
    assert settled > 0.95
