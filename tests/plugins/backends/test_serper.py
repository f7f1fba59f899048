import pytest

from tests.emulators.market import ask, vendor
from tests.emulators.serper import Serper
from tests.emulators.vendor import PAGES


@pytest.fixture
def serper(serve):
    return serve(Serper())


@pytest.mark.parametrize(
    ("name", "fields"), [("serper", {"num": 8}), ("serper_evals", {"type": "search", "num": 10})]
)
def test_search_request(name, fields, serper):
    ask(vendor(name), "search", "q")
    assert serper.requests[0].json == {"q": "q", **fields}


def test_the_cost_is_the_reported_credits(serper):
    assert ask(vendor("serper"), "search", "q", count=100).cost_usd == 0.002
    assert ask(vendor("serper"), "fetch", PAGES[0].url).cost_usd == 0.002
    assert serper.requests[1].json == {"url": PAGES[0].url, "includeMarkdown": True}


def test_without_credits_only_a_plain_search_has_a_price(serper):
    serper.sabotage = lambda request: {"organic": [], "text": "A page."}

    assert ask(vendor("serper"), "search", "q").cost_usd == 0.001
    assert ask(vendor("serper"), "search", "q", count=100).cost_usd is None
    assert ask(vendor("serper"), "fetch", PAGES[0].url).cost_usd is None
