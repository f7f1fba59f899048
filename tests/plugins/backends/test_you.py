import pytest

from tests.emulators.market import ask, vendor
from tests.emulators.vendor import PAGES
from tests.emulators.you import You

SEARCH = {"query": "q", "count": 8, "extraction": {"extraction_mode": "highlights"}}


@pytest.fixture
def you(serve):
    return serve(You())


@pytest.mark.parametrize(
    ("name", "more"), [("you_highlights", {}), ("you_highlights_core", {"knowledge": "core"})]
)
def test_search_is_asked_as_on_the_board(name, more, you):
    outcome = ask(vendor(name), "search", "q")

    assert (you.requests[0].json, outcome.cost_usd) == (SEARCH | more, 0.005)
    assert [hit.text for hit in outcome.value.hits] == [page.text for page in PAGES]


def test_fetch_is_asked_as_on_the_board(you):
    outcome = ask(vendor("you"), "fetch", PAGES[0].url, objective="why")

    assert you.requests[0].json == {"urls": [PAGES[0].url], "formats": ["markdown"], "crawl_timeout": 20}
    assert outcome.cost_usd == 0.001


def test_news_follows_the_web_with_the_best_text_that_each_has(you):
    web = {"url": "https://example.com/a", "snippets": ["One.", "Two."], "description": "Unused."}
    news = {"url": "https://example.com/b", "description": "Summary."}
    you.sabotage = lambda request: {"results": {"news": [news], "web": [web]}}

    assert [hit.text for hit in ask(vendor("you"), "search", "q").value.hits] == ["One.\nTwo.", "Summary."]


def test_full_pages_and_answers_have_no_known_price(you):
    full = ask(vendor("you", params={"extraction": {"extraction_mode": "full_page"}}), "search", "q")

    assert (full.value.hits[0].text, full.cost_usd) == (PAGES[0].text, None)
    assert ask(vendor("you"), "answer", "q").cost_usd is None
