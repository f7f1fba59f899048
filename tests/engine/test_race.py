"""Races through the real engine, against presets of one emulated vendor whose scores the test sets."""

import signal
from collections import Counter

import numpy as np
import pytest

import evalcore
from evalcore.identity import seeded_order
from evalcore.stats.race import simulated_scores
from tests.emulators.exa import Exa
from tests.emulators.server import Raw
from tests.emulators.vendor import PAGES
from tests.scenarios import number, start, wait_until
from tests.stats.races import run_race

RACE = ["solver=retrieve", "judge=answer_recall", "max_lag_ms=null", "race=best", "margin=0.2", "-m"]
THREE = "vendor=exa_auto,exa_fast,exa_instant"


class Vendors(Exa):
    """`finds(kind, task)` says whether a type of search finds a task's answer, and `wait_s` how slowly."""

    def __init__(self):
        super().__init__()
        self.finds = lambda kind, task: kind != "instant"
        self.wait_s = lambda kind, task: 0

    def handle(self, request):
        asked = request.json["type"], number(request)
        self.search = lambda query: PAGES if self.finds(*asked) else PAGES[1:]
        return Raw(200, super().handle(request), delay_s=self.wait_s(*asked))

    def searches(self):
        return Counter(request.json["type"] for request in self.requests)


@pytest.fixture
def vendors(serve):
    return serve(Vendors())


def in_order(tasks):
    return sorted(range(tasks), key=lambda task: seeded_order(0, f"t{task}"))


def standings():
    summary = evalcore.load("sweep").summary
    return {row.vendor: (row.race_status, row.tasks) for row in summary.itertuples()}


SETTLED = {"exa_auto": ("pick", 40), "exa_fast": ("cleared", 40), "exa_instant": ("dropped", 20)}


def test_a_race_drops_settles_and_stays_settled_until_it_is_turned_off(cli, vendors, questions):
    result = cli(*questions(60), *RACE, THREE)
    assert (result.code, standings()) == (0, SETTLED)
    assert "exa_instant (dropped)" in result.out
    searches = vendors.searches()
    assert searches["instant"] <= 22 and searches["auto"] <= 44

    assert "Nothing was run" in cli("resume", "sweep").err
    assert vendors.searches() == searches

    assert "leave the reports" not in cli("resume", "sweep", "limit=50").err
    assert cli("resume", "sweep", "race=null", "limit=60").code == 0
    assert vendors.searches() == {"auto": 60, "fast": 60, "instant": 60}


def test_slow_misses_do_not_flatter_a_vendor(vendors, questions):
    vendors.finds = lambda kind, task: kind == "auto" or task % 2 == 0
    vendors.wait_s = lambda kind, task: 0 if vendors.finds(kind, task) else 0.05
    evalcore.run([*questions(100), *RACE, "vendor=exa_auto,exa_fast", "concurrency=64"])
    scores = np.array([[vendors.finds(kind, task) for task in in_order(100)] for kind in ("auto", "fast")])
    tasks = run_race(scores.astype(float), margin=0.2).tasks
    assert standings()["exa_auto"] == ("pick", tasks)
    assert len(vendors.requests) <= 2 * (tasks + 2)


@pytest.mark.slow
def test_the_others_wait_for_a_vendor_that_has_stopped_and_a_resume_carries_on(cli, vendors, questions):
    late = set(in_order(60)[12:])
    vendors.sabotage = lambda request: (
        Raw(402) if request.json["type"] == "fast" and number(request) in late else None
    )
    result = cli(*questions(60), *RACE, THREE, "concurrency=2")
    assert result.code == 1
    assert vendors.searches()["auto"] <= 22
    assert "waits for exa_fast" in result.out

    vendors.sabotage = lambda request: None
    assert (cli("resume", "sweep").code, standings()) == (0, SETTLED)


@pytest.mark.slow
def test_an_added_vendor_starts_at_the_first_task_and_the_others_catch_up(cli, vendors, questions):
    cli(*questions(60), *RACE, "vendor=exa_auto,exa_instant")
    assert standings() == {"exa_auto": ("pick", 10), "exa_instant": ("dropped", 10)}
    result = cli("resume", "sweep", "vendor=exa_fast")
    assert "replayed from its first task with exa_fast" in result.err
    assert (result.code, standings()) == (0, SETTLED)


@pytest.mark.opt_in
def test_workers_with_repeats_come_to_the_same_end(cli, vendors, questions):
    assert cli(*questions(200), *RACE, THREE, "workers=2", "repeats=2").code == 0
    assert standings() == SETTLED
    assert len(vendors.requests) <= 2 * (44 + 44 + 22)


@pytest.mark.slow
def test_the_others_do_not_run_far_ahead_of_a_vendor_in_an_outage(cli, vendors, questions):
    ahead = []

    def outage(request):
        if request.json["type"] == "fast" and 12 < vendors.searches()["fast"] < 40:
            ahead.append(vendors.searches()["auto"])
            return Raw(503)
        return None

    vendors.sabotage = outage
    assert cli(*questions(200), *RACE, THREE, "max_outage_s=60", "backoff_s=0.001").code == 0
    assert max(ahead) <= 22
    assert standings()["exa_instant"] == ("dropped", 20)


def test_a_vendor_that_cannot_be_run_can_be_withdrawn(cli, vendors, questions):
    vendors.sabotage = lambda request: Raw(402) if request.json["type"] == "fast" else None
    assert cli(*questions(60), *RACE, THREE).code == 1
    assert "no cell or vendor 'exa_fats'" in cli("resume", "sweep", "withdraw=exa_fats").err
    asked = vendors.searches()["fast"]
    assert cli("resume", "sweep", "withdraw=exa_fast").code == 0
    statuses = {vendor: status for vendor, (status, _) in standings().items()}
    assert statuses == {"exa_auto": "pick", "exa_fast": "withdrawn", "exa_instant": "running"}
    assert vendors.searches()["fast"] == asked


@pytest.mark.slow
def test_the_ceiling_is_only_a_cap_and_other_repeats_are_another_attempt(cli, vendors, questions):
    result = cli(*questions(60), *RACE, THREE, "max_cost_usd=0.3")
    assert (result.code, evalcore.load("sweep").store.spent_usd() <= 0.3) == (1, True)
    assert "Stopped at the ceiling" in result.err
    result = cli("resume", "sweep", "max_cost_usd=9", "repeats=2")
    assert (result.code, standings()) == (0, SETTLED)
    assert "attempt 2" in cli("report", "sweep", "--verbose").out


def test_a_race_of_one_is_refused(cli, vendors, questions):
    result = cli(*questions(), *RACE, "vendor=exa_auto")
    assert (result.code, vendors.requests) == (2, [])
    assert "two or more cells" in result.err


def test_plan_gives_the_likely_cost_and_says_when_a_fixed_run_is_better(cli, questions):
    race = ["plan", *questions(300), "solver=retrieve", "judge=answer_recall", "race=best", THREE]
    out = cli(*race).out
    assert "if they are equal" in out and "a fixed run (race=null) is the better buy" in out
    assert "better buy" not in cli(*race, "margin=0.2").out


@pytest.mark.slow
def test_plan_goes_on_from_a_races_stored_scores(cli, vendors, questions):
    cli(*questions(200), *RACE, THREE, "limit=30")
    out = cli("plan", "sweep", "limit=200").out
    assert "likely to take 20 trials ($0.14) if the scores so far are the true ones" in out


@pytest.mark.opt_in
def test_a_killed_race_resumes_to_the_same_end(cli, vendors, questions):
    vendors.delay_s = 0.05
    process = start(*questions(200), *RACE, THREE)
    wait_until(lambda: len(vendors.requests) > 50)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    assert (cli("resume", "sweep").code, standings()) == (0, SETTLED)


@pytest.mark.opt_in
def test_workers_do_not_wait_for_one_whose_vendor_has_stopped(cli, vendors, questions):
    task = in_order(200)[3]
    vendors.sabotage = lambda request: Raw(402) if number(request) == task else None
    assert cli(*questions(200), *RACE, THREE, "workers=2", "concurrency=2").code == 1


@pytest.mark.opt_in
@pytest.mark.parametrize("seed", range(3))
def test_six_vendors_pay_for_little_more_than_the_rule_needs(vendors, questions, seed):
    random = np.random.default_rng(seed)
    scores = simulated_scores([0.93, 0.86, 0.82, 0.76, 0.72, 0.71], 1000, random)
    kinds = ["auto", "fast", "instant", "lite", "deep", "neural"]
    vendors.finds = lambda kind, task: scores[kinds.index(kind), task]
    vendors.wait_s = lambda kind, task: random.lognormal(-3, 1)
    six = ["vendor=exa_auto", f"vendor.params.type={','.join(kinds)}"]
    evalcore.run([*questions(1000), *RACE, *six, "margin=0.05"])
    race = run_race(scores[:, in_order(1000)], margin=0.05)
    needed = [race.tasks_of(vendor) for vendor in range(6)]
    print(f"\n{len(vendors.requests)} searches, where the rule needs {sum(needed)}")
    assert evalcore.load("sweep").summary["tasks"].tolist() == needed
    assert len(vendors.requests) <= 1.15 * sum(needed)
