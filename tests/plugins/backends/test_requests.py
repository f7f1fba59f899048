"""Presets send exactly the requests that their sources publish, and are priced by what they send."""

import os

import pytest

from evalcore import Refusal
from evalcore.config.expand import expand
from evalcore.plan.planning import make_plan
from tests.emulators.market import EMULATORS, ask, vendor
from tests.emulators.server import Raw
from tests.emulators.vendor import PAGES, Page

URL = PAGES[0].url


def exa(kind, count=8):
    return {"query": "q", "type": kind, "numResults": count, "contents": {"highlights": True}}


def tavily(depth):
    fixed = {
        "chunks_per_source": 3,
        "include_answer": False,
        "include_raw_content": False,
        "topic": "general",
    }
    return {"query": "q", "search_depth": depth, "max_results": 8, **fixed}


def tavily_fetch(depth):
    return {"urls": [URL], "extract_depth": depth, "format": "markdown", "timeout": 60, "query": "why"}


def parallel(mode):
    return {"objective": "q", "search_queries": ["q"], "mode": mode, "advanced_settings": {"max_results": 8}}


def linkup(depth):
    return {"q": "q", "depth": depth, "outputType": "searchResults", "maxResults": 8}


SEARCHES = {
    **{f"exa_{kind}": exa(kind) for kind in ("auto", "deep", "fast", "instant", "lite")},
    **{f"tavily_{depth}": tavily(depth) for depth in ("fast", "basic", "advanced")},
    **{f"parallel_{mode}": parallel(mode) for mode in ("turbo", "fast", "basic", "advanced")},
    **{f"linkup_{depth}": linkup(depth) for depth in ("fast", "standard")},
    "perplexity_low": {"query": "q", "max_results": 8, "search_context_size": "low"},
    "perplexity_high": {"query": "q", "max_results": 8, "search_context_size": "high"},
    "firecrawl": {"query": "q", "limit": 8},
    "exa_evals": exa("auto", 10),
    "tavily_evals": {
        "query": "q",
        "search_depth": "advanced",
        "include_raw_content": False,
        "max_results": 10,
    },
    "perplexity_search_evals": {"query": "q", "max_results": 10, "max_tokens_per_page": 512},
}
FETCHES = {
    "exa_deep": {"urls": [URL], "text": True},
    "tavily_basic": tavily_fetch("basic"),
    "tavily_advanced": tavily_fetch("advanced"),
    "parallel_advanced": {
        "urls": [URL],
        "objective": "why",
        "max_chars_total": 16000,
        "advanced_settings": {"full_content": True},
    },
    "perplexity_high": {"urls": [URL]},
    "firecrawl": {"url": URL, "formats": ["markdown"]},
    "linkup_standard": {"url": URL, "mode": "standard", "renderJs": True},
}


@pytest.fixture
def start(serve):
    return lambda name: serve(EMULATORS[vendor(name).backend]())


@pytest.mark.parametrize("name", SEARCHES)
def test_search_request(name, start):
    emulator = start(name)
    ask(vendor(name), "search", "q")
    assert [request.json for request in emulator.requests] == [SEARCHES[name]]


@pytest.mark.parametrize("name", FETCHES)
def test_fetch_request(name, start):
    emulator = start(name)
    ask(vendor(name), "fetch", URL, objective="why")
    assert [request.json for request in emulator.requests] == [FETCHES[name]]


@pytest.mark.parametrize(("name", "field"), [("tavily", "query"), ("parallel", "objective")])
def test_a_blank_or_withheld_objective_is_not_sent(name, field, start):
    emulator = start(name)
    ask(vendor(name), "fetch", URL, objective=" ")
    ask(vendor(name, send_objective=False), "fetch", URL, objective="why")
    assert [field in request.json for request in emulator.requests] == [False, False]


@pytest.mark.parametrize(
    ("overrides", "kind", "usd"),
    [
        ("exa vendor.params.type=deep vendor.params.numResults=15", "search", 0.017),
        ("exa vendor.params.type=neural", "search", None),
        ("exa vendor.params.contents.summary=true", "search", None),
        ("exa vendor.answer_params.model=exa-pro", "answer", None),
        ("tavily", "search", 0.008),
        ("tavily vendor.params.search_depth=advanced", "answer", 0.016),
        ("tavily vendor.params.auto_parameters=true", "search", None),
        ("tavily vendor.fetch_params.extract_depth=advanced", "fetch", 0.0032),
        ("parallel_fast vendor.params.mode=null", "search", 0.005),
        ("parallel_fast vendor.params.advanced_settings.max_results=12", "search", 0.003),
        ("perplexity_low vendor.params.search_type=fast", "search", 0.001),
        ("sonar vendor.params.effort=high", "answer", None),
        ("firecrawl vendor.params.limit=11", "search", None),
        ("linkup vendor.params.depth=deep", "answer", 0.055),
        ("linkup vendor.fetch_params.renderJs=false", "fetch", 0.001),
        ("linkup vendor.fetch_params.mode=pro", "fetch", None),
    ],
)
def test_the_list_price_follows_an_override(overrides, kind, usd, questions):
    (cell,) = make_plan([*questions(1), *f"vendor={overrides}".split()]).cells
    assert cell.backend.price.listed(kind, cell.backend, cell.backend.count(8)) == pytest.approx(usd)


@pytest.mark.parametrize(
    ("name", "params", "kind", "usd"),
    [
        ("exa_instant", {}, "search", 0.007),  # what the emulator reports wins over the list's 0.004
        ("sonar", {}, "answer", 0.00271),
        ("tavily_advanced", {"auto_parameters": True, "include_usage": True}, "search", 0.016),
        ("firecrawl", {"limit": 11}, "search", 0.01),
    ],
)
def test_a_reported_cost_is_used(name, params, kind, usd, start):
    start(name)
    assert ask(vendor(name, params=params), kind, "q").cost_usd == pytest.approx(usd)


@pytest.mark.parametrize(("name", "usd"), [("tavily", 0.008), ("parallel_fast", 0.001), ("linkup", 0)])
def test_the_cost_of_an_empty_search(name, usd, start):
    start(name).search = lambda query: []
    assert ask(vendor(name), "search", "q").cost_usd == usd


@pytest.mark.parametrize(("name", "usd"), [("tavily", 0), ("firecrawl", 0.005), ("perplexity", 0)])
def test_the_cost_of_a_dead_page(name, usd, start):
    start(name)
    assert ask(vendor(name), "fetch", "https://example.com/gone").cost_usd == usd


def test_tavily_prices_a_fetch_that_reports_no_credits(start):
    start("tavily")
    assert ask(vendor("tavily", fetch_params={"include_usage": True}), "fetch", URL).cost_usd == 0.0016


def test_on_the_coding_board_perplexity_fetches_with_a_search(start):
    drafts, _ = expand(["experiment=coding_search_fetch", "vendor=perplexity"])
    emulator = start("perplexity")
    emulator.fetch = lambda url: Page("https://example.com/other", "Other", "Text.")
    outcome = ask(vendor("perplexity", fetch_by=drafts[0].config["vendor"]["fetch_by"]), "fetch", URL)
    assert (outcome.value.hits[0].url, outcome.cost_usd) == ("https://example.com/other", 0.005)
    assert emulator.requests[0].json == {
        "query": URL,
        "max_results": 1,
        "search_context_size": "high",
        "search_domain_filter": ["example.com"],
    }


def test_firecrawl_waits_as_long_as_its_message_says(start):
    emulator = start("firecrawl")
    emulator.sabotage = lambda request: Raw(429, {"error": "Please retry after 86400s, resets at noon."})
    assert ask(vendor("firecrawl"), "search", "q").error.retry_after_s == 86400


def test_exa_gives_a_structured_answer_as_json(start):
    start("exa").answer = lambda question: {"limit": 50}
    assert ask(vendor("exa"), "answer", "q").value.answer == '{"limit": 50}'


def test_the_base_urls_that_the_sdks_take_work(start):
    os.environ["LINKUP_BASE_URL"] = f"{start('linkup').url}/v1"
    start("sonar")
    os.environ["PERPLEXITY_BASE_URL"] = os.environ.pop("SONAR_BASE_URL")
    assert ask(vendor("linkup"), "search", "q").error is None
    assert ask(vendor("sonar"), "answer", "q").error is None


def test_linkup_refuses_an_output_type_that_it_could_not_read():
    with pytest.raises(Refusal, match="solver=direct"):
        vendor("linkup", params={"outputType": "structured"}).open()


def test_perplexity_fetches_the_page_itself_from_its_context_api(start):
    emulator = start("perplexity")
    backend = vendor("perplexity")
    outcome = ask(backend, "fetch", URL)
    assert [(request.path, request.json) for request in emulator.requests] == [
        ("/v1/context", {"urls": [URL]})
    ]
    assert (outcome.value.hits[0].text, outcome.cost_usd) == ("A widget holds at most 50 items.", 0.001)
    assert ask(backend, "fetch", "https://example.com/gone").error.fault == "page"


def test_a_stored_cell_of_sonars_chat_route_is_valid_but_makes_no_trial():
    backend = vendor("sonar", route="chat")
    with pytest.raises(Refusal, match="no new trial"):
        backend.open()
