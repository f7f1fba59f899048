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
        "firecrawl-2", "firecrawl", "fetch", 1, 0.005, "[data.[metadata.url, metadata.title, markdown]]"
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


@pytest.mark.parametrize(
    ("file", "preset", "kind", "days"),
    [
        ("brave-1", "brave_web", "search", "2026-01-29 2024-12-02 2024-10-31"),
        ("brave-2", "brave_web", "search", "2023-11-23"),  # and not its `age`, "1 month ago"
        ("exa-1", "exa", "search", "2024-06-21"),
        ("exa-3", "exa", "answer", "2024-06-21"),
        ("exa-4", "exa", "search", "2024-12-02 2009-11-01"),
        ("firecrawl-2", "firecrawl", "fetch", ""),
        ("nimble-1", "nimble_lite", "search", ""),
        ("perplexity-1", "perplexity", "search", "2009-06-18 2020-03-30 2016-03-24"),  # no `last_updated`
        ("serper-1", "serper", "search", "2024-12-02 2025-08-29"),
        ("tavily-2", "tavily_advanced", "search", ""),
    ],
)
def test_the_dates_of_publication_are_read_and_no_others(file, preset, kind, days, replay):
    _, outcome = replay(file, vendor(preset), kind)
    assert [str(hit.published) for hit in outcome.value.hits if hit.published] == days.split()
