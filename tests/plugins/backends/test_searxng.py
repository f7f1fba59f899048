import os

import pytest

from tests.emulators.market import ask, vendor
from tests.emulators.searxng import Searxng
from tests.emulators.server import Raw


@pytest.fixture
def searxng(serve):
    return serve(Searxng())


@pytest.mark.parametrize("variable", ["SEARXNG_BASE_URL", "SEARXNG_API_BASE", "SEARX_URL"])
def test_search_request(variable, searxng):
    os.environ[variable] = os.environ.pop("SEARXNG_BASE_URL")

    outcome = ask(vendor("searxng", params={"engines": ["brave", "mojeek"]}), "search", "q")

    assert searxng.requests[0].query == {
        "q": "q",
        "format": "json",
        "language": "en",
        "engines": "brave,mojeek",
    }
    assert outcome.cost_usd == 0


def test_it_needs_an_address(cli, questions):
    code, _, err = cli(*questions(1), "vendor=searxng", "model=lexical", "judge=contains")
    assert (code, "SEARXNG_BASE_URL" in err) == (2, True)


def test_a_403_says_to_turn_json_on(searxng):
    searxng.sabotage = lambda request: Raw(403, "<html>Forbidden</html>")
    assert "search.formats" in str(ask(vendor("searxng"), "search", "q").error)


def test_hits_count_although_an_engine_is_down(searxng):
    reply = {"results": [{"url": "https://example.com"}], "unresponsive_engines": [["google", "timeout"]]}
    searxng.sabotage = lambda request: reply

    outcome = ask(vendor("searxng"), "search", "q")

    assert (len(outcome.value.hits), "google" in outcome.raw) == (1, True)
