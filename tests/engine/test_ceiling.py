import re
from pathlib import Path

import pytest

import evalcore
from tests.emulators.tavily import Tavily
from tests.scenarios import QUICK


def spent():
    return evalcore.load("sweep").calls.cost_usd.sum()


@pytest.mark.parametrize("input_tokens", [10, 1000, 20_000])
def test_spend_ends_just_under_the_ceiling_and_stays_paired(cli, serve, exa, openai, questions, input_tokens):
    serve(Tavily())
    openai.usage = {"input": input_tokens, "cached": 0, "output": 0}
    ceiling = round(25.5 * (0.015 + 2 * input_tokens * 2e-6), 4)
    result = cli(*questions(100), *QUICK, "vendor=exa,tavily", f"max_cost_usd={ceiling}")
    assert result.code == 1
    assert result.err.index("Estimated cost") < result.err.index("Stopped at the ceiling")
    assert 0.95 * ceiling <= spent() <= ceiling
    trials = evalcore.load("sweep").trials
    assert set(trials[trials.status == "ok"].groupby("task_id").size()) == {2}

    assert cli("resume", "sweep").code == 1
    assert spent() <= ceiling
    assert cli("resume", "sweep", "max_cost_usd=null").code == 0
    assert len(exa.requests) == 100


def test_an_estimate_over_a_ceiling_that_the_user_did_not_set_is_refused(cli, exa, openai, questions):
    command = [*questions(20), *QUICK, "vendor=exa", "vendor.price.search=2"]
    result = cli(*command)
    assert (result.code, exa.requests, Path("sweep").exists()) == (2, [], False)
    ceiling, limit = re.search(r"(max_cost_usd=\d+).*(limit=\d+)", result.err).groups()
    assert limit == "limit=12"
    assert cli(*command, limit).code == cli(*command, ceiling, "out=all").code == 0


def test_what_has_no_price_is_named(cli, exa, openai, questions):
    result = cli(*questions(1), *QUICK, "vendor=exa", "model.name=openai/unlisted")
    assert "Neither covers openai/unlisted" in result.err


@pytest.mark.parametrize("rounds", [8.5, 45.5])
def test_workers_share_the_ceiling(cli, exa, openai, questions, rounds):
    ceiling = round(rounds * (0.007 + 0.0028), 4)
    assert cli(*questions(100), *QUICK, "vendor=exa", "workers=2", f"max_cost_usd={ceiling}").code == 1
    assert 0.94 * ceiling <= spent() <= ceiling


def test_a_vendor_that_reports_its_cost_is_held_to_the_ceiling_without_a_list_price(cli, exa, questions):
    cli(
        *questions(30),
        "vendor=exa",
        "vendor.price.search=null",
        "model=lexical",
        "judge=exact",
        "max_cost_usd=0.02",
    )
    assert spent() == pytest.approx(0.014)


def test_the_advice_at_the_ceiling_works(cli, exa, openai, questions):
    err = cli(*questions(20), *QUICK, "vendor=exa,none", "repeats=2", "max_cost_usd=0.1").err
    rank, finish = (
        line.partition(": evalcore ")[2].split() for line in err.splitlines() if "evalcore resume" in line
    )
    before = spent()
    assert (cli(*rank).code, spent()) == (0, before)
    assert cli(*finish, "limit=null", "repeats=2").code == 0
