"""Extending an ordinary run, through the real commands."""

import re

import pytest

import evalcore
from evalcore.stats.intervals import FixedSize
from tests.emulators.vendor import PAGES
from tests.scenarios import number

pytestmark = pytest.mark.usefixtures("no_reports")

RUN = ["solver=retrieve", "judge=answer_recall", "max_lag_ms=null", "-m", "vendor=exa_auto,exa_fast"]


def look():
    (method,) = {cell.method for cell in evalcore.load("sweep").cells}
    return method.look


@pytest.mark.reports
@pytest.mark.slow
def test_each_extension_is_tested_at_half_the_level(cli, exa, questions):
    exa.search = lambda query: PAGES if number(exa.requests[-1]) % 4 else PAGES[1:]
    assert "the dataset has only 25 more" in cli(*questions(35), *RUN, "limit=10").out
    cli("resume", "sweep", "limit=30")
    cli("resume", "sweep")
    cli("rejudge", "sweep")
    assert look() == 1

    out = " ".join(cli("resume", "sweep", "limit=35").out.split())
    assert "the dataset has no more" in out
    assert re.search("extended once.* 2.5%", cli("report", "sweep", "--verbose").out)
    sweep = evalcore.load("sweep")
    assert sweep.summary["ci_low"][0] == pytest.approx(FixedSize(2).estimate([1] * 26 + [0] * 9).low)
    assert sweep.comparisons["ci_high"][0] == pytest.approx(FixedSize(2).gap_and_p_value([0] * 35)[0].high)

    cli("resume", "sweep", "limit=30")
    assert look() == 1
    assert "extended 2 times" in cli("resume", "sweep", "limit=35", "repeats=2", "--verbose").out
    assert look() == 3


def test_a_run_that_stopped_at_the_ceiling_was_no_look(cli, exa, questions):
    assert cli(*questions(35), *RUN, "limit=30", "max_cost_usd=0.1").code == 1
    assert cli("resume", "sweep", "limit=35", "max_cost_usd=9").code == 0
    assert look() == 1


def test_a_size_that_is_chosen_after_a_race_is_a_second_look(cli, exa, questions):
    cli(*questions(35), *RUN, "race=best", "margin=0.5")
    cli("resume", "sweep", "race=null", "limit=20")
    assert look() == 2
