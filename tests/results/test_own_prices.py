from pathlib import Path

import pytest

import evalcore
from evalcore.config.expand import expand
from evalcore.contracts.price import Price
from tests.emulators.firecrawl import Firecrawl
from tests.folders import Cell, Run, read_csv, write_sweep

QUICK = ["model=lexical", "judge=contains"]


def per_1000(folder="sweep"):
    rows = read_csv(Path(folder, "summary.csv"))
    return {row["cell"]: float(row["search_cost_per_1000_tasks_usd"]) for row in rows}


def test_a_price_wins_over_the_vendors_report_in_the_plan_and_in_the_run(exa, cli, questions):
    overrides = ["vendor=exa", "vendor.price.search=0.002", *QUICK, *questions(5)]
    assert "$0.0100" in cli("plan", *overrides).out
    sweep = evalcore.run(overrides)
    assert sweep.store.spent_usd() == pytest.approx(0.01)
    assert per_1000() == {"exa_auto": 2}


def test_a_resume_prices_one_vendor_again_and_leaves_the_spend_as_it_was(exa, cli, questions):
    before = evalcore.run(["vendor=exa,exa_fast", *QUICK, *questions(4)])
    at_list_price = per_1000()
    assert cli("resume", "sweep", "vendor=exa", "vendor.price.search=0.05").code == 0
    after = evalcore.load("sweep")
    assert len(after.calls) == len(before.calls)
    assert per_1000() == at_list_price | {"exa_auto": 50}
    assert list(after.summary["search_cost_usd"]) == list(before.summary["search_cost_usd"])
    assert "$0.20" in cli("plan", "sweep", "vendor=exa", "repeats=2").out  # not what the stored trials cost


def test_a_credit_is_priced_again_by_the_credits_that_were_reported(serve, cli, questions):
    serve(Firecrawl())
    evalcore.run(["vendor=firecrawl", *QUICK, *questions(2)])
    at_list_price = per_1000()["firecrawl"]
    assert evalcore.load("sweep").calls["credits"].notna().any()
    result = cli("report", "sweep", "vendor.price.credit=0.001")
    assert f"at ${at_list_price / 5:.2f} per 1,000" in result.out
    assert per_1000()["firecrawl"] == at_list_price  # as `evalcore.load` has it


def test_the_plan_and_the_run_agree_on_ones_own_price_for_a_credit(serve, cli, questions):
    serve(Firecrawl())
    overrides = ["vendor=firecrawl", "vendor.price.credit=0.002", *QUICK, *questions(4)]
    assert "$0.0160" in cli("plan", *overrides).out
    assert evalcore.run(overrides).store.spent_usd() == pytest.approx(0.016)


def test_a_report_prices_each_vendor_with_its_reused_and_unpriced_searches(cli):
    search, chat = Cell("any", []).usual_calls()
    reused = search | {"cost_usd": 0, "original_cost_usd": 0.005, "original_started_at": 0}
    cells = [Cell("a", [1, Run(1, calls=[reused, chat])]), Cell("b", [1, 1], search_usd=None)]
    write_sweep([*cells, Cell("c", [1, 1])])
    prices = ["vendor=a", "vendor.price.search=0.001", "vendor=b", "vendor.price.search=0"]
    rows = [line.split() for line in cli("report", "sweep", *prices).out.splitlines()[3:6]]
    assert {row[1]: row[-1] for row in rows} == {"a": "$2.00", "b": "$1.00", "c": "$6.00"}
    assert read_csv("sweep/summary.csv")[0]["search_cost_per_1000_tasks_usd"] == "5.0"
    assert evalcore.load("sweep").summary["search_cost_per_1000_tasks_usd"][0] == 5


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["vendor=z", "vendor.price.search=1"], "no vendor 'z'"),
        (["vendor=a"], "whose price"),
        (["vendor.price.search=-1"], "vendor.price"),
        (["vendor.price.search=1,2"], "one amount"),
        (["vendor.price.serach=1"], "vendor.price.search"),
        (["vendor.price.credit=1"], "has no vendor.price.credit"),
        (["vendor.price.search=1", "vendor=a", "vendor.price.search=2", "vendor=a"], "before its prices"),
    ],
)
def test_a_price_that_cannot_apply_is_refused(cli, overrides, message):
    result = cli("report", write_sweep([Cell("a", [1])]), *overrides)
    assert result.code == 2
    assert message in " ".join(result.err.split())


@pytest.mark.parametrize(
    ("price", "own"), [("{search: 0.002}", ["search"]), ("{search: 0.002, as_of: '2026-01-01'}", None)]
)
def test_an_undated_price_in_the_users_preset_is_their_own(price, own):
    Path("conf/vendor").mkdir(parents=True)
    Path("conf/vendor/deal.yaml").write_text(f"defaults: [exa_auto, _self_]\nprice: {price}\n")
    Path("conf/vendor/fast_deal.yaml").write_text("defaults: [deal, _self_]\nparams: {type: fast}\n")
    drafts, _ = expand(["vendor=deal,fast_deal,exa"])
    assert [draft.config["vendor"]["price"].get("own") for draft in drafts] == [own, own, None]


def test_a_price_of_ones_own_covers_every_hit_and_option():
    listed = {"search": 0.002, "included_hits": 10, "extra_hit": 0.001, "unknown_if": ("summary",)}
    assert Price(**listed).listed("search", {"summary": True}, 20) is None
    assert Price(**listed, own=("search",)).listed("search", {"summary": True}, 20) == 0.002
    assert Price(**listed, own=("search", "extra_hit")).listed("search", {}, 20) == pytest.approx(0.012)
