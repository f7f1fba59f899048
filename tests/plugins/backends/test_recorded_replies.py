"""The backends on replies that the real services gave. Other projects recorded them; none is kept here."""

import json
from typing import NamedTuple

import jmespath
import pytest

from tests.emulators.market import EMULATORS, ask, vendor
from tests.emulators.server import Raw


class Recorded(NamedTuple):
    file: str
    preset: str
    kind: str
    hits: int
    cost_usd: float
    rows: str  # JMESPath of each hit's URL, title and text


EXA_SEARCH = "results[*].[url, title, join('\n', highlights)]"
NIMBLE = "results[*].[url, title, description]"
TAVILY = "results[*].[url, title, content]"
RECORDED = [
    Recorded("exa-1", "exa", "search", 2, 0.007, EXA_SEARCH),
    Recorded("exa-2", "exa", "fetch", 1, 0.001, "results[*].[url, title, text]"),
    Recorded("exa-3", "exa", "answer", 8, 0.005, "citations[*].[url, title, text]"),
    Recorded("exa-4", "exa", "search", 10, 0.007, EXA_SEARCH),
    Recorded(
        "firecrawl-2", "firecrawl", "fetch", 1, 0.005, "[data.[metadata.sourceURL, metadata.title, markdown]]"
    ),
    Recorded("nimble-1", "nimble_lite", "search", 3, 0.0011, NIMBLE),
    Recorded("nimble-2", "nimble_standard", "search", 2, 0.005, NIMBLE),
    Recorded("perplexity-1", "perplexity", "search", 6, 0.005, "results[*].[url, title, snippet]"),
    Recorded("serper-1", "serper", "search", 10, 0.001, "organic[*].[link, title, snippet]"),
    Recorded("tavily-1", "tavily_basic", "search", 5, 0.008, TAVILY),
    Recorded("tavily-2", "tavily_advanced", "search", 10, 0.016, TAVILY),
]


@pytest.fixture
def replay(public_data, serve):
    """The recorded reply, and the outcome of a call that gets it."""

    def call(file, backend, kind):
        body = (public_data / "vendor-replies" / f"{file}.json").read_bytes()
        serve(EMULATORS[backend.backend]()).sabotage = lambda request: Raw(200, body)
        return json.loads(body), ask(backend, kind, "https://example.com/", count=10)

    return call


@pytest.mark.parametrize("recorded", RECORDED, ids=lambda recorded: recorded.file)
def test_every_hit_is_read_whole_and_priced(recorded, replay):
    data, outcome = replay(recorded.file, vendor(recorded.preset), recorded.kind)
    reply = outcome.value

    assert [[hit.url, hit.title, hit.text] for hit in reply.hits] == jmespath.search(recorded.rows, data)
    assert len(reply.hits) == recorded.hits
    assert all(hit.text for hit in reply.hits)
    assert reply.answer == (data.get("answer") or "")
    assert (outcome.cost_usd, reply.warnings) == (recorded.cost_usd, ())


@pytest.mark.parametrize(
    ("file", "preset", "kind", "cost_usd"),
    [
        ("exa-1", "exa", "search", 0.007),
        ("exa-2", "exa", "fetch", 0.001),
        ("exa-3", "exa", "answer", 0.005),
        ("firecrawl-2", "firecrawl", "fetch", 2),
        ("serper-1", "serper", "search", 2),
    ],
)
def test_a_reported_cost_needs_no_list_price(file, preset, kind, cost_usd, replay):
    _, outcome = replay(file, vendor(preset, price={"credit": 2}), kind)
    assert outcome.cost_usd == cost_usd


@pytest.mark.parametrize(("file", "count"), [("brave-1", 10), ("brave-2", 1)])
def test_braves_web_hits_lose_their_markup_and_nothing_else(file, count, replay):
    data, outcome = replay(file, vendor("brave_web"), "search")
    hits = outcome.value.hits

    assert (len(hits), outcome.cost_usd, outcome.value.warnings) == (count, 0.005, ())
    assert "<strong>" in data["web"]["results"][0]["description"]
    for hit, row in zip(hits, data["web"]["results"], strict=True):
        plain_words = [word for word in row["description"].split() if word.isalnum()]
        assert hit.url == row["url"]
        assert set(plain_words) <= set(hit.text.split())
        for markup in ("<strong>", "</", "&amp;", "&quot;", "&#"):
            assert markup not in hit.title + hit.text
