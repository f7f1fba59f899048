import pytest

from tests.emulators.market import ask, vendor
from tests.emulators.nimble import Nimble, error
from tests.emulators.vendor import PAGES


@pytest.fixture
def nimble(serve):
    return serve(Nimble())


@pytest.mark.parametrize(("depth", "usd"), [("lite", 0.0011), ("standard", 0.005)])
def test_search_is_asked_as_on_the_board(depth, usd, nimble):
    outcome = ask(vendor(f"nimble_{depth}"), "search", "q")

    fixed = {"query": "q", "full_content": False, "focus": "general", "max_results": 8}
    assert (nimble.requests[0].json, outcome.cost_usd) == ({"search_depth": depth, **fixed}, usd)


def test_fetch_is_asked_as_on_the_board(nimble):
    outcome = ask(vendor("nimble"), "fetch", PAGES[0].url, objective="why")
    assert (nimble.requests[0].json, outcome.cost_usd) == (
        {"url": PAGES[0].url, "formats": ["markdown"]},
        0.001,
    )


def test_the_price_follows_an_override(nimble):
    full = ask(vendor("nimble", params={"full_content": True}), "search", "q")

    assert (full.value.hits[0].text, full.cost_usd) == (f"The whole page. {PAGES[0].text}", None)
    assert ask(vendor("nimble_lite", params={"search_depth": "standard"}), "search", "q").cost_usd == 0.005
    assert ask(vendor("nimble", fetch_params={"driver": "vx10"}), "fetch", PAGES[0].url).cost_usd is None


def test_a_wait_stated_in_the_body_is_read(nimble):
    nimble.sabotage = lambda request: error(429, "Rate limit exceeded", retry_after=3600)
    assert ask(vendor("nimble"), "search", "q").error.retry_after_s == 3600
