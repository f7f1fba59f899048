"""A fallback, a merge and another vendor's fetch, each as a cell like any other."""

import os
import random
import sys
from pathlib import Path

import pandas as pd
import pytest

import evalcore
from evalcore import Hit
from evalcore.engine.setups import merged
from tests.emulators.openai import calls
from tests.emulators.server import Raw
from tests.emulators.tavily import Tavily
from tests.emulators.vendor import PAGES, Page
from tests.scenarios import QUICK, number, queries, records, row, stored_text

pytestmark = pytest.mark.usefixtures("no_reports")

PRICES = ["vendor.exa.price.search=0.007", "vendor.tavily.price.search=0.001"]
BACKED_UP = "tavily_fast fallback=exa_auto"


@pytest.fixture
def tavily(serve, openai):
    """It finds nothing for task 1, and fails on task 2."""
    openai.reply = lambda messages, tools: "50" if "at most 50" in str(messages) else "no idea"
    emulator = serve(Tavily())
    emulator.search = lambda query: [] if "widget 1" in query else PAGES
    emulator.sabotage = lambda request: Raw(400) if number(request) == 2 else None
    return emulator


def hits(*names):
    return [Hit(url=f"https://{name}.test") for name in names]


def test_a_merge_goes_by_reciprocal_rank_without_duplicates():
    longer = Hit(url="http://www.c.test/?utm_source=x", text="more")
    assert merged([hits("a", "b", "c"), [*hits("d"), longer]]) == [longer, *hits("a", "d", "b")]


@pytest.mark.parametrize("seed", range(20))
def test_a_merge_keeps_every_page_once_and_what_all_agree_on(seed):
    draw = random.Random(seed)
    rankings = [hits("top", *draw.sample("abcdefgh", draw.randrange(8))) for _ in range(3)]
    result = merged(rankings)
    assert (result[0], len(result)) == (*hits("top"), len({hit for each in rankings for hit in each}))
    assert merged([rankings[0]] * 2) == rankings[0]


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_fallback_is_asked_after_a_failure_or_an_empty_reply(cli, exa, tavily, questions, workers):
    result = cli(*questions(4), *QUICK, "vendor=tavily", "vendor.fallback=exa", *PRICES, f"workers={workers}")
    assert (result.code, sorted(map(number, exa.requests))) == (0, [1, 2])
    found = row(BACKED_UP)
    assert (found["score"], found["fallback_share"]) == (1, 0.5)
    assert evalcore.load("sweep").trials.searches.tolist() == [1] * 4
    assert found["search_cost_usd"] == pytest.approx(3 * 0.001 + 2 * 0.007)
    assert found["search_cost_per_1000_tasks_usd"] == pytest.approx(4.25)


def test_setups_that_join_a_finished_sweep_buy_no_search(cli, exa, tavily, questions):
    tavily.sabotage = lambda request: None
    cli(*questions(3), *QUICK, "vendor=exa,tavily", *PRICES)
    bought = (len(exa.requests), len(tavily.requests))
    assert "are reused" in cli("plan", "sweep", "vendor=tavily+exa").out
    assert cli("resume", "sweep", "vendor=tavily+exa").code == 0
    assert cli("resume", "sweep", "vendor=tavily", "vendor.fallback=exa").code == 0
    assert (len(exa.requests), len(tavily.requests)) == bought
    both = row("tavily_fast+exa_auto")
    assert (both["search_cost_usd"], both["search_cost_per_1000_tasks_usd"]) == (0, pytest.approx(8))
    assert (row("tavily_fast")["score"], row(BACKED_UP)["score"]) == (pytest.approx(2 / 3), 1)

    tavily.search = lambda query: PAGES
    assert cli("resume", "sweep", "repeats=2").code == 0
    assert (len(exa.requests), len(tavily.requests)) == (bought[0] + 3, bought[1] + 3)


@pytest.mark.reports
def test_a_members_new_price_reaches_its_setups(cli, exa, tavily, questions):
    cli(*questions(1), "solver=retrieve", "judge=answer_recall", "vendor=exa,tavily+exa", *PRICES)
    repriced = cli("report", "sweep", "vendor.exa.price.search=0.002").out
    assert ("$2.00" in repriced, "$3.00" in repriced) == (True, True)


@pytest.mark.reports
def test_each_members_allowance_comes_off_the_monthly_bill(cli, exa, tavily, questions):
    allowances = ["vendor.tavily.price.free_per_month=1000", "vendor.exa.price.free_per_month=50000"]
    options = ["vendor=exa,tavily+exa", "solver=retrieve", "judge=answer_recall", "monthly_tasks=60000"]
    result = cli(*questions(1), *options, *PRICES, *allowances)
    assert ("$70.00" in result.out, "$129" in result.out) == (True, True)


@pytest.mark.parametrize(("volume", "price"), [(1000, 0), (1001, None)])
def test_a_keyless_tier_has_no_price_past_its_limit(cli, exa, tavily, questions, volume, price):
    keyless = ["vendor.tavily.price.search=0", "vendor.tavily.price.most_per_month=1000"]
    options = ["vendor=exa,tavily", "solver=retrieve", "judge=answer_recall", f"monthly_tasks={volume}"]
    cli(*questions(1), *options, *keyless)
    usd = evalcore.load("sweep").decision.table["cost_per_1000_tasks_usd"]["tavily_fast"]
    assert pd.isna(usd) if price is None else usd == price


def test_latency_is_the_sum_in_turn_and_the_longest_side_by_side(cli, exa, tavily, questions):
    cli(*questions(2), *QUICK, "vendor=tavily+exa", "reuse=false")
    cli("resume", "sweep", "vendor=tavily", "vendor.fallback=exa")
    by_id = {each["id"]: each for each in records() if each["record"] == "call"}
    combined = [each for each in by_id.values() if len(each["parts"]) == 2]
    assert len(combined) == 3
    for call in combined:
        combine = sum if call["used_fallback"] else max
        assert call["latency_ms"] == combine(by_id[part]["latency_ms"] for part in call["parts"])


def test_a_setup_fails_only_if_no_member_helps_and_a_redo_asks_them_again(cli, exa, tavily, questions):
    exa.sabotage = lambda request: Raw(400) if number(request) == 1 else None
    cli(*questions(3), *QUICK, "vendor=tavily", "vendor.fallback=exa")
    assert evalcore.load("sweep").trials.status.tolist() == ["ok", "vendor_error", "ok"]
    exa.sabotage = tavily.sabotage = lambda request: None
    cli("resume", "sweep", "redo=vendor_errors")
    assert (row()["score"], row()["fallback_share"]) == (1, pytest.approx(1 / 3))


def test_another_vendor_fetches(cli, exa, tavily, openai, questions):
    steps = [calls(("web_search", {"query": "widget"})), calls(("web_fetch", {"url": PAGES[0].url})), "50"]
    openai.reply = lambda messages, tools: steps[sum(message["role"] == "tool" for message in messages)]
    options = ["vendor=tavily", "vendor.fetch_with=exa", "solver=agent", "budget=search_fetch"]
    assert cli(*questions(1), *QUICK, *options).code == 0
    assert ([each.path for each in tavily.requests], [each.path for each in exa.requests]) == (
        ["/search"],
        ["/contents"],
    )
    assert row()["score"] == 1


def test_an_own_agent_reads_the_merged_hits(cli, exa, tavily, questions):
    exa.search = lambda query: [Page("https://other.test", "Other", "Text"), PAGES[0]]
    prelude = (Path(__file__).parents[1] / "gateway" / "agents" / "prelude.py").read_text()
    Path("agent.py").write_text(prelude + "print(*[hit['title'] for hit in search()], sep=', ')")
    agent = ["solver=command", f"solver.run={sys.executable} -S agent.py", "solver.has_model=false"]
    cli(*questions(1), "judge=exact", "vendor=tavily+exa", *agent)
    assert evalcore.load("sweep").trials.answer.tolist() == ["Widget API, Other, Gadget API"]


def test_setups_race(cli, exa, tavily, questions):
    tavily.search, tavily.sabotage = (lambda query: PAGES[1:]), (lambda request: None)
    assert cli(*questions(60), *QUICK, "vendor=tavily,tavily+exa", "race=best").code == 0
    assert (row("tavily_fast+exa_auto")["score"], len(set(queries(tavily))) < 60) == (1, True)
    assert len(queries(tavily)) == len(set(queries(tavily)))


@pytest.mark.slow
def test_a_members_secret_is_not_stored_and_is_found_again(cli, exa, tavily, questions, monkeypatch):
    monkeypatch.setenv("SITE_TOKEN", "s3cret-value-123")
    exa.sabotage = lambda request: Raw(200, {"results": [{"url": "https://other.test"}]})
    secret = "vendor.exa.params.access_token=${oc.env:SITE_TOKEN}"
    cli(*questions(1), *QUICK, "vendor=tavily+exa", secret)
    result = cli("resume", "sweep", "repeats=2", "workers=2")
    assert result.code == 0, result.err
    assert [request.json["access_token"] for request in exa.requests][-1] == os.environ["SITE_TOKEN"]
    assert (row()["scored"], "s3cret" in stored_text()) == (2, False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["vendor=exa+none"], "'none' cannot search"),
        (["vendor=exa", "vendor.fetch_with=brave"], "'brave' cannot fetch"),
        (["vendor=exa", "vendor.fallback=linkup"], "LINKUP_API_KEY"),
        (["vendor=exa", "vendor.fallback=ollama"], "cannot be counted"),
    ],
)
def test_a_setup_that_cannot_work_is_refused(cli, exa, openai, questions, monkeypatch, options, message):
    monkeypatch.setenv("OLLAMA_API_KEY", "key")
    result = cli(*questions(1), *QUICK, *options)
    assert (result.code, exa.requests) == (2, [])
    assert message in result.err


def test_a_preset_may_be_a_setup_and_the_baseline_gets_no_fallback(cli, exa, tavily, questions):
    Path("conf/vendor").mkdir(parents=True)
    Path("conf/vendor/both.yaml").write_text("name: both\nmerge: [tavily, exa]\n")
    assert "broken" not in cli("list", "vendor").out.lower()
    cli(*questions(1), *QUICK, "vendor=both,none", "vendor.fallback=exa")
    assert sorted(evalcore.load("sweep").summary.vendor) == ["both fallback=exa_auto", "none"]


def test_a_merge_that_lacks_a_member_is_doubtful_until_that_recurs(cli, exa, tavily, questions):
    cli(*questions(3), *QUICK, "vendor=tavily+exa")
    assert evalcore.load("sweep").trials.doubt.tolist() == ["", "empty_search", "failed_call"]
    cli("resume", "sweep", "redo=vendor_errors")
    assert evalcore.load("sweep").trials.doubt.tolist() == [""] * 3
