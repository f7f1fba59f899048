import pytest

from tests.emulators.brave import Brave
from tests.emulators.market import ask, vendor
from tests.emulators.vendor import Page


@pytest.fixture
def brave(serve):
    return serve(Brave())


@pytest.mark.parametrize(
    ("hits", "urls", "tokens"), [(8, 8, 8192), (1, 1, 2048), (5, 5, 5120), (80, 50, 8192)]
)
def test_llm_context_is_asked_as_on_the_board(hits, urls, tokens, brave):
    backend = vendor("brave")

    outcome = ask(backend, "search", "q", count=backend.count(hits))

    sizes = {"count": urls, "maximum_number_of_urls": urls, "maximum_number_of_tokens": tokens}
    assert (brave.requests[0].path, outcome.cost_usd) == ("/llm/context", 0.005)
    assert brave.requests[0].json == {"q": "q", "enable_local": False, **sizes}


def test_considering_more_results_does_not_return_more():
    assert vendor("brave", params={"count": 30}).count(8) == 8


@pytest.mark.parametrize(
    ("name", "hits", "fields"),
    [
        ("brave_web", 8, {"count": "8", "text_decorations": "false"}),
        ("brave_web", 30, {"count": "20", "text_decorations": "false"}),
        ("brave_evals", 8, {"count": "10"}),
    ],
)
def test_web_search_gives_plain_text(name, hits, fields, brave):
    brave.search = lambda query: [Page("https://example.com", "Q&A", "Write <strong> & 'more'.")]
    backend = vendor(name)

    (hit,) = ask(backend, "search", "q", count=backend.count(hits)).value.hits

    assert (brave.requests[0].path, brave.requests[0].query) == ("/web/search", {"q": "q", **fields})
    assert (hit.title, hit.text) == ("Q&A", "Write <strong> & 'more'.")
