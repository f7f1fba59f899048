import json
import re
from datetime import date
from pathlib import Path

import pytest

import evalcore
from evalcore import Filters
from evalcore.calls.vendor import VendorQuery
from evalcore.dates import today
from evalcore.plugins.backends.shared.countries import TAVILY_COUNTRIES
from tests.emulators.mcp_servers import DATE, SERVERS, said
from tests.emulators.tavily import Tavily
from tests.emulators.vendor import PAGES, Page
from tests.plugins.backends.mcp.calling import ask, hosted, preset, search
from tests.scenarios import QUICK

AWKWARD = [
    Page(
        "https://example.com/1", "Größe **7** & <b>", "One.\n\n---\n\nTitle: not a hit\n\n2. **bold**\nURL: x"
    ),
    Page("https://example.com/2", None, "rate limit, error 429, No web results found. "),
    Page("https://example.com/3", "Two\nlines", None),
    Page("https://example.com/4?a=b&c=d", "Last", "  It holds 50 items.\n"),
]
DATED = ("mcp_brave", "mcp_exa", "mcp_perplexity")


@pytest.mark.parametrize("name", SERVERS)
def test_hits_are_read_exactly_and_an_empty_search_is_no_error(name, serve):
    server = serve(SERVERS[name]())
    server.search = lambda query: AWKWARD if query == "$count" else []

    found, empty = ask(hosted(server, name), search("$count"), search("nothing"))

    hits = found.value.hits
    assert [(hit.url, hit.title, hit.text) for hit in hits] == [
        (page.url, page.title or "", page.text or "") for page in AWKWARD
    ]
    assert {hit.published for hit in hits} == {date.fromisoformat(DATE) if name in DATED else None}
    assert found.cost_usd > 0
    assert (empty.error, empty.value.hits) == (None, [])


@pytest.mark.parametrize(
    ("name", "cost_of_a_bad_page"), [("mcp_exa", 0), ("mcp_tavily", 0), ("mcp_firecrawl", 0.005)]
)
def test_a_page_is_fetched_whole(name, cost_of_a_bad_page, serve):
    server = serve(SERVERS[name]())
    page = Page(PAGES[0].url, "Long", "Top\n\nTitle: a\nURL: b\nContent: c\n" + "word " * 1000 + "end")
    server.fetch = {page.url: page}.get

    good, bad = ask(
        hosted(server), VendorQuery("fetch", page.url), VendorQuery("fetch", "https://example.com/")
    )

    assert [(hit.url, hit.title, hit.text) for hit in good.value.hits] == [page[:3]]
    assert (bad.error.fault, bad.cost_usd) == ("page", cost_of_a_bad_page)


def flagged(text):
    return said(text, error=True)


@pytest.mark.parametrize(
    ("name", "result", "fault"),
    [
        ("mcp_exa", flagged("web_search_exa error (401): Invalid API key"), "access"),
        ("mcp_exa", flagged("web_search_exa error (400): 'rate limit' is too short"), "rejected"),
        ("mcp_exa", flagged("You've hit Exa's free MCP rate limit."), "access"),
        ("mcp_exa", said("Results now look like this"), "vendor"),
        ("mcp_tavily", said("Daily cap reached.\n- Sign up for a Tavily API key: x"), "access"),
        ("mcp_tavily", flagged('Tavily API error: {"error":"Unauthorized: missing API key."}'), "access"),
        ("mcp_tavily", flagged("Tavily API error: Request failed with status code 432"), "credit"),
        ("mcp_tavily", flagged("Tavily API error: getaddrinfo ENOTFOUND api.tavily.com"), "network"),
        ("mcp_brave", flagged('422 Unprocessable\n{"code": "SUBSCRIPTION_TOKEN_INVALID"}'), "access"),
        ("mcp_brave", flagged('429 Too Many Requests\n{"code": "QUOTA_LIMITED"}'), "credit"),
        ("mcp_brave", said('{"other": 1}'), "vendor"),
        ("mcp_brave_web", flagged("MCP error -32602: Query cannot exceed 50 words"), "rejected"),
        ("mcp_brave_web", said('{"link": "https://example.com"}'), "vendor"),
        ("mcp_firecrawl", flagged("execution failed: Request failed with status code 402"), "credit"),
        ("mcp_firecrawl", said('{"success": false, "error": "No."}'), "vendor"),
        ("mcp_firecrawl", said('{"success": false, "data": {"web": []}}'), "vendor"),
        ("mcp_perplexity", flagged("Perplexity API error: 401 Unauthorized\ninsufficient_quota"), "credit"),
        ("mcp_perplexity", flagged("Perplexity API error: 503 Service Unavailable"), "vendor"),
        ("mcp_perplexity", {"content": "not a list"}, "vendor"),
    ],
)
def test_what_an_error_means(name, result, fault, serve):
    server = serve(SERVERS[name]())
    server.result = lambda arguments: result
    (outcome,) = ask(hosted(server, name), search())
    assert outcome.tries[0].fault == fault


BRAVE = {
    "goggles": "$discard\n$site=example.com",
    "freshness": f"{DATE}to{today()}",
    "country": "NO",
    "search_lang": "jp",
}
FILTERED = {
    "mcp_brave": BRAVE,
    "mcp_brave_web": BRAVE,
    "mcp_exa": {},
    "mcp_firecrawl": {
        "includeDomains": ["example.com"],
        "tbs": f"cdr:1,cd_min:01/31/2026,cd_max:{today():%m/%d/%Y}",
    },
    "mcp_perplexity": {"search_domain_filter": ["example.com"], "country": "NO"},
    "mcp_tavily": {"include_domains": ["example.com"], "start_date": DATE, "country": "norway"},
}


@pytest.mark.parametrize("name", SERVERS)
def test_filters_become_the_tools_arguments(name, serve):
    server = serve(SERVERS[name]())
    backend = hosted(server, name)
    wanted = Filters(include_domains="example.com", since=DATE, country="NO", language="ja")
    filters, _ = backend.filter_fields.sendable("search", wanted, backend.params)

    ask(backend, search(filters=filters), search())

    filtered, plain = server.calls
    assert filtered == plain | FILTERED[name]
    assert server.sessions == 1


def test_tavily_has_the_same_countries_as_over_http():
    assert preset("mcp_tavily")["filter_fields"]["country"]["values"] == TAVILY_COUNTRIES


def test_the_count_is_one_that_the_tool_takes(serve):
    server = serve(SERVERS["mcp_tavily"]())
    assert [hosted(server).count(hits) for hits in (1, 8, 99)] == [5, 8, 20]
    assert hosted(server, params={"max_results": 11}).count(8) == 11


@pytest.mark.parametrize("name", SERVERS)
def test_a_preset_pins_its_server(name):
    assert re.search(r"@\d+\.\d+\.\d+$", preset(name)["command"][-1])


def test_the_same_hits_give_the_same_model_input_as_over_http(serve, openai, questions, no_reports):
    over_http = serve(Tavily())
    over_http.search = lambda query: AWKWARD
    Path("conf/vendor").mkdir(parents=True)
    for name, emulator in SERVERS.items():
        server = serve(emulator())
        server.search = over_http.search
        options = preset(name) | {"name": f"our_{name}", "command": None, "base_url": server.url}
        options.pop("filter_fields", None)
        Path(f"conf/vendor/our_{name}.yaml").write_text(json.dumps(options))
    names = ",".join(f"our_{name}" for name in SERVERS)

    evalcore.run([*questions(1), f"vendor=tavily,{names}", "solver=rag", *QUICK])

    first, *rest = [request.json["messages"][1]["content"] for request in openai.requests]
    assert rest == [first] * len(SERVERS)
    assert "It holds 50 items" in first
