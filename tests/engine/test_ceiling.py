import re
from pathlib import Path

import pytest

import evalcore
from tests.emulators.server import Raw
from tests.emulators.tavily import Tavily
from tests.scenarios import QUICK, number, records, researcher

pytestmark = pytest.mark.usefixtures("no_reports")

PRICED = [*QUICK, "model=gpt-4.1"]


def spent():
    return evalcore.load("sweep").calls.cost_usd.sum()


@pytest.mark.parametrize("input_tokens", [10, 1000, 20_000])
def test_spend_ends_just_under_the_ceiling_and_stays_paired(cli, serve, exa, openai, questions, input_tokens):
    serve(Tavily())
    openai.usage = {"input": input_tokens, "cached": 0, "output": 0}
    ceiling = round(25.5 * (0.015 + 2 * input_tokens * 2e-6), 4)
    result = cli(*questions(100), *PRICED, "vendor=exa,tavily", f"max_cost_usd={ceiling}")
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
    command = [*questions(20), *PRICED, "vendor=exa", "vendor.price.search=2"]
    result = cli(*command)
    assert (result.code, exa.requests, Path("sweep").exists()) == (2, [], False)
    ceiling, limit = re.search(r"(max_cost_usd=\d+).*(limit=\d+)", result.err).groups()
    assert limit == "limit=12"
    assert cli(*command, limit).code == cli(*command, ceiling, "out=all").code == 0


@pytest.mark.reports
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
    err = cli(*questions(20), *PRICED, "vendor=exa,none", "repeats=2", "max_cost_usd=0.1").err
    rank, finish = (
        line.partition(": evalcore ")[2].split() for line in err.splitlines() if "evalcore resume" in line
    )
    before = spent()
    assert (cli(*rank).code, spent()) == (0, before)
    assert cli(*finish, "limit=null", "repeats=2").code == 0


def bill_by(exa, cost_usd, delay_s=lambda request: 0):
    """Have the vendor report these costs. Returns the list of what it has billed."""
    bill = []

    def reply(request):
        bill.append(cost_usd(request))
        body = {"results": [{"url": "https://example.com"}], "costDollars": {"total": bill[-1]}}
        return Raw(200, body, delay_s=delay_s(request))

    exa.sabotage = reply
    return bill


@pytest.mark.parametrize("concurrency", [1, 16, 128])
@pytest.mark.parametrize("price", [[], ["vendor.price.search=null"]], ids=["listed", "unpriced"])
def test_a_free_first_search_does_not_teach_that_trials_are_free(cli, exa, questions, concurrency, price):
    bill = bill_by(exa, lambda request: 0.007 if len(exa.requests) > 1 else 0, lambda request: 0.005)
    command = [*questions(150), "vendor=exa", "model=lexical", "judge=exact", "max_lag_ms=null", *price]
    result = cli(*command, "max_cost_usd=0.1", f"concurrency={concurrency}")
    assert (result.code, sum(bill)) == (1, pytest.approx(0.098))
    assert "Stopped at the ceiling of $0.10, with $0.0980 spent." in result.err


@pytest.mark.parametrize(("concurrency", "workers"), [(128, 1), pytest.param(64, 2, marks=pytest.mark.slow)])
def test_cheap_tasks_that_finish_first_do_not_either(cli, exa, questions, concurrency, workers):
    def is_dear(request):
        return number(request) % 3 == 0

    bill = bill_by(exa, lambda r: 0.08 if is_dear(r) else 0.001, lambda r: 0.1 if is_dear(r) else 0)
    command = [*questions(200), "vendor=exa", "model=lexical", "judge=exact", "max_lag_ms=null"]
    assert cli(*command, "max_cost_usd=2", f"concurrency={concurrency}", f"workers={workers}").code == 1
    assert 1.8 <= sum(bill) <= 2.2
    assert len({record["id"].split("-")[1] for record in records()}) == workers


def test_the_ceiling_is_checked_before_each_call_and_what_was_paid_for_is_kept(cli, exa, openai, questions):
    openai.reply = researcher
    openai.usage = {"input": 50_000, "cached": 0, "output": 0}  # $0.10 a turn, far over the estimate
    assert cli(*questions(1), *PRICED, "vendor=exa", "solver=agent", "max_cost_usd=0.25").code == 1
    assert (len(openai.requests), spent()) == (2, pytest.approx(0.214))

    assert cli("resume", "sweep", "max_cost_usd=1").code == 0
    assert (len(openai.requests), len(exa.requests)) == (3, 2)


def test_tries_that_time_out_count_against_the_ceiling_in_this_run_and_the_next(cli, exa, questions):
    def first_try_hangs(request):
        is_first = [number(each) for each in exa.requests].count(number(request)) == 1
        return 30 if is_first and number(request) % 2 else 0

    bill = bill_by(exa, lambda request: 0.5, first_try_hangs)
    command = [*questions(30), "vendor=exa", "model=lexical", "judge=exact", "vendor.price.search=0.5"]
    result = cli(*command, "vendor.timeout_s=0.4", "max_cost_usd=5")
    assert cli("resume", "sweep").code == result.code == 1
    assert 4.5 <= sum(bill) <= 5
    unseen_usd = evalcore.load("sweep").calls.possibly_billed_usd.sum()
    assert (unseen_usd > 0, unseen_usd + spent()) == (True, sum(bill))
    assert "possibly billed" in result.err
