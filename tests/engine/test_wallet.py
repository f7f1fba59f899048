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
