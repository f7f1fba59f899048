import pytest

from tests.emulators.market import ask, vendor
from tests.emulators.tinyfish import TinyFish
from tests.emulators.vendor import PAGES


@pytest.fixture
def tinyfish(serve):
    return serve(TinyFish())


def test_search_is_asked_as_on_the_board(tinyfish):
    outcome = ask(vendor("tinyfish"), "search", "q")
    assert (tinyfish.requests[0].path, tinyfish.requests[0].query, outcome.cost_usd) == (
        "/",
        {"query": "q"},
        0.005,
    )


def test_a_list_of_domains_is_one_field(tinyfish):
    ask(vendor("tinyfish", params={"include_domains": ["a.example", "b.example"]}), "search", "q")
    assert tinyfish.requests[0].query["include_domains"] == "a.example,b.example"


@pytest.mark.parametrize(
    ("objective", "more"), [(" \n", {}), (" why ", {"purpose": "why"}), ("x" * 3000, {"purpose": "x" * 2000})]
)
def test_fetch_is_asked_as_on_the_board(objective, more, tinyfish):
    ask(vendor("tinyfish"), "fetch", PAGES[0].url, objective=objective)
    assert tinyfish.requests[0].json == {"urls": [PAGES[0].url], "format": "markdown", **more}


def test_a_page_is_known_by_where_it_ended_up(tinyfish):
    tinyfish.fetch = lambda url: PAGES[1]
    assert ask(vendor("tinyfish"), "fetch", PAGES[0].url).value.hits[0].url == PAGES[1].url
