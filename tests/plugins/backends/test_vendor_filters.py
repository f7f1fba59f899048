"""Each vendor's filters and dates, against emulators that check the spelling and obey it."""

from datetime import date
from pathlib import Path

import pytest

import evalcore
from evalcore import Filters
from tests.emulators.market import EMULATORS, ask, emulator_for, vendor
from tests.emulators.server import Raw
from tests.emulators.vendor import Page
from tests.scenarios import stored_text

pytestmark = pytest.mark.usefixtures("no_reports")

# 3 April comes after 4 March, so a vendor that is sent day and month in the wrong order keeps the old page.
SINCE = "2026-04-03"
WEB = [
    Page("https://docs.example.com/new", "New", "Widgets hold 50.", "2026-04-05"),
    Page("https://example.com/old", "Old", "Widgets hold 40.", "2026-03-20"),
    Page("https://example.org/de", "Deutsch", "Widgets fassen 50.", "2026-05-06", "DE", "de"),
    Page("https://example.net/ja", "Japanese", "Widgets: 50.", "2026-06-07", "JP", "ja"),
]
CASES = [
    ("include_domains", ["example.com"], ["New", "Old"]),
    ("include_domains", ["example.net", "example.org"], ["Deutsch", "Japanese"]),
    ("exclude_domains", ["example.com", "example.net"], ["Deutsch"]),
    ("since", SINCE, ["New", "Deutsch", "Japanese"]),
    ("country", "DE", ["Deutsch"]),
    ("language", "ja", ["Japanese"]),
]
FORMATS = [*EMULATORS, "brave_web", "tavily_basic"]
MANUAL = Path(__file__).parents[3] / "docs" / "reference" / "filters.md"


@pytest.fixture
def start(serve):
    def serve_the_web(backend):
        emulator = serve(emulator_for(backend))
        emulator.search = lambda query: WEB
        return emulator

    return serve_the_web


def problems(backend, kind="search", **filters):
    return backend.filter_fields.sendable(kind, Filters(**filters), backend.params)[1]


def titles(outcome):
    assert outcome.error is None
    title_of = {page.url: page.title for page in WEB}
    return [title_of[hit.url] for hit in outcome.value.hits]


def hosts(count):
    return [f"site{number}.example" for number in range(count)]


def test_one_command_runs_every_vendor_that_takes_a_domain_and_a_date(start, questions, cli):
    able = (
        "brave brave_web exa firecrawl keenable linkup nimble parallel perplexity tavily tinyfish valyu you"
    )
    unable = "ollama searxng serper"
    emulators = {name: start(vendor(name)) for name in EMULATORS}
    command = [
        *questions(1),
        "model=lexical",
        "judge=contains",
        "filters.include_domains=example.com",
        f"filters.since={SINCE}",
    ]

    refused = cli("-m", *command, f"vendor={','.join(f'{able} {unable}'.split())}")
    assert refused.code == 2
    assert all(name in refused.err for name in unable.split())
    assert not any(emulator.requests for emulator in emulators.values())

    finished = cli("-m", *command, f"vendor={','.join(able.split())},none")
    sweep = evalcore.load("sweep")
    scores = dict(zip(sweep.trials.vendor, sweep.trials.score, strict=True))
    assert finished.code == 0
    assert scores == {vendor(name).name: 1 for name in able.split()} | {"none": 0}
    stored = stored_text()
    assert "Widgets hold 50." in stored
    assert not [page.url for page in WEB[1:] if page.url in stored]


@pytest.mark.parametrize("name", [name for name in FORMATS if vendor(name).filter_fields.names()])
def test_every_filter_that_a_vendor_declares_is_obeyed(name, start):
    backend = vendor(name)
    start(backend)
    found = {}
    expected = {}
    for kind in backend.filter_fields.calls:
        for option, value, passing in CASES:
            if not problems(backend, kind, **{option: value}):
                case = (kind, option, str(value))
                found[case] = titles(ask(backend, kind, "widget", **{option: value}))
                expected[case] = passing

    assert found == expected
    assert {option for _, option, _ in found} == set(backend.filter_fields.names(backend.params))


@pytest.mark.parametrize("name", ["brave", "linkup", "nimble", "serper", "tavily", "tinyfish", "valyu"])
def test_a_subdomain_is_cut_out_of_an_allow_list(name, start):
    backend = vendor(name)
    start(backend)
    filters = {"include_domains": "example.com", "exclude_domains": "docs.example.com"}

    assert not problems(backend, **filters)
    assert titles(ask(backend, "search", "widget " * 40, **filters)) == ["Old"]


@pytest.mark.parametrize(
    ("name", "params", "filters", "told"),
    [
        ("keenable", {}, {"include_domains": hosts(2)}, "at most 1"),
        ("perplexity", {}, {"include_domains": hosts(21)}, "at most 20"),
        ("nimble", {}, {"include_domains": hosts(51)}, "at most 50"),
        ("searxng", {}, {"since": "7d"}, "no such filter"),
        ("serper", {}, {"language": "de"}, "no such filter"),
        ("brave", {}, {"language": "pt"}, "does not take pt"),
        ("you", {}, {"country": "IE"}, "does not take IE"),
        ("valyu", {}, {"country": "IE"}, "does not take IE"),
        ("tavily_basic", {}, {"country": "HK"}, "does not take HK"),
        ("tavily_fast", {}, {"country": "DE"}, "search_depth=fast"),
        ("tavily_basic", {"topic": "news"}, {"country": "DE"}, "topic=news"),
        ("tavily", {"include_domains_mode": "prefer"}, {"include_domains": "a.com"}, "mode=prefer"),
        ("tavily", {"time_range": "year"}, {"since": SINCE}, "time_range=year"),
        ("tinyfish", {"domain_type": "research_paper"}, {"since": SINCE}, "research_paper"),
        ("firecrawl", {"sources": ["web", "news"]}, {"since": SINCE}, "sources"),
        ("exa", {"includeDomains": ["b.com"]}, {"include_domains": "a.com"}, "params.includeDomains"),
        ("exa", {"excludeDomains": ["b.com"]}, {"include_domains": "a.com"}, "one list of domains"),
        ("brave", {"goggles": "$boost=2"}, {"include_domains": "a.com"}, "params.goggles"),
        ("searxng", {"language": "fr"}, {"language": "de"}, "params.language"),
    ],
)
def test_a_near_miss_or_a_users_own_field_is_not_sent(name, params, filters, told):
    (problem,) = problems(vendor(name, params=params), **filters).values()
    assert told in problem


def test_a_filter_wins_over_the_fields_of_an_answer(start):
    backend = vendor("you", answer_params={"include_domains": ["example.net"]})
    start(backend)
    assert titles(ask(backend, "answer", "widget", include_domains="example.org")) == ["Deutsch"]


@pytest.mark.parametrize(
    ("site", "passing"), [("docs.example.com", ["New"]), ("example.org", ["New", "Old"])]
)
def test_a_site_in_parallels_query_stays_within_the_allow_list(site, passing, start):
    backend = vendor("parallel")
    start(backend)
    assert titles(ask(backend, "search", f"site:{site} widget", include_domains="example.com")) == passing


@pytest.mark.parametrize("name", [name for name in FORMATS if not name.startswith("tavily")])
def test_a_hits_date_is_read_and_a_crawl_date_is_not(name, start):
    backend = vendor(name)
    start(backend).search = lambda query: [WEB[0], WEB[1]._replace(published=None)]
    kind = "search" if "search" in backend.abilities() else "answer"

    days = [hit.published for hit in ask(backend, kind, "widget").value.hits]

    gives_dates = name not in ("firecrawl", "linkup", "ollama")
    assert days == [date(2026, 4, 5) if gives_dates else None, None]


def test_tavily_gives_dates_when_it_is_asked_to(start):
    backend = vendor("tavily", params={"include_published_date": True})
    start(backend)
    assert ask(backend, "search", "widget").value.hits[0].published == date(2026, 4, 5)


def test_firecrawl_dates_its_news(start):
    backend = vendor("firecrawl")
    news = [{"url": WEB[0].url, "snippet": "Widgets hold 50.", "date": "Apr 5, 2026"}]
    start(backend).sabotage = lambda request: Raw(200, {"success": True, "data": {"news": news}})
    assert ask(backend, "search", "widget").value.hits[0].published == date(2026, 4, 5)


def test_the_manual_says_whose_answers_take_filters():
    manual = " ".join(MANUAL.read_text(encoding="utf-8").split())
    named = manual.partition("Only the answers of ")[2].partition(" take filters")[0].lower()

    takers = {name for name in EMULATORS if "answer" in vendor(name).filter_fields.calls}
    assert {name for name in EMULATORS if name in named} == takers
