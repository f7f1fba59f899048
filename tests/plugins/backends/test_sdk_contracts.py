"""Each vendor's own SDK accepts our emulator's replies, and sends what we send.

That is the method, the path, the key's header and the fields, filters included, apart from the SDK's own
defaults. Brave, Serper and SearXNG have no such test. No key is needed:

    uv run --with exa-py,tavily-python,parallel-web,perplexityai,firecrawl-py,linkup-sdk,youdotcom \\
      --with nimble-python,tinyfish,keenable,valyu,ollama \\
      python -m pytest -m opt_in tests/plugins/backends/test_sdk_*.py

All 58 pass with exa-py 2.29.0, tavily-python 0.8.5, parallel-web 1.3.7, perplexityai 0.46.1, firecrawl-py
4.55.0, linkup-sdk 0.24.0, youdotcom 3.6.0, nimble-python 1.6.0, tinyfish 0.11.0, keenable 0.1.1, valyu 2.13.1
and ollama 0.6.5.
"""

from collections.abc import Callable
from typing import NamedTuple

import httpx
import pytest

from tests.emulators.market import ask, emulator_for, vendor
from tests.emulators.vendor import PAGES

pytestmark = pytest.mark.opt_in

QUERY, URL, TEXT = "widget limit", PAGES[0].url, PAGES[0].text
AUTH_HEADERS = ("authorization", "x-api-key")


def tinyfish(sdk, key, url):
    """A custom address makes this SDK add /v1/search or /v1/fetch, which its real hosts do not have."""
    client = sdk.TinyFish(api_key=key, base_url=url)
    client.product_url = lambda product: f"{url}/"
    return client


def ollama(sdk, key, url):
    """This SDK always names Ollama's own host, so its transport sends each request to the emulator."""

    class ToTheEmulator(httpx.HTTPTransport):
        def handle_request(self, request):
            request.url = httpx.URL(url + request.url.path)
            return super().handle_request(request)

    return sdk.Client(
        host=url, headers={"Authorization": f"Bearer {key}"}, transport=ToTheEmulator(), trust_env=False
    )


# The SDK's module, and how to point its client at an emulator
CLIENTS = {
    "exa": ("exa_py", lambda sdk, key, url: sdk.Exa(key, base_url=url)),
    "firecrawl": ("firecrawl", lambda sdk, key, url: sdk.Firecrawl(api_key=key, api_url=url)),
    "keenable": ("keenable", lambda sdk, key, url: sdk.Keenable(key, base_url=url)),
    "linkup": ("linkup", lambda sdk, key, url: sdk.LinkupClient(api_key=key, base_url=f"{url}/v1")),
    "nimble": ("nimble_python", lambda sdk, key, url: sdk.Nimble(api_key=key, base_url=url, **STRICT)),
    "ollama": ("ollama", ollama),
    "parallel": ("parallel", lambda sdk, key, url: sdk.Parallel(api_key=key, base_url=url, **STRICT)),
    "perplexity": ("perplexity", lambda sdk, key, url: sdk.Perplexity(api_key=key, base_url=url, **STRICT)),
    "tavily": ("tavily", lambda sdk, key, url: sdk.TavilyClient(key, api_base_url=url)),
    "tinyfish": ("tinyfish", tinyfish),
    "valyu": ("valyu", lambda sdk, key, url: sdk.Valyu(key, base_url=f"{url}/v1")),
    "you": ("youdotcom", lambda sdk, key, url: sdk.You(key, server_url=url)),
}
CLIENTS["sonar"] = CLIENTS["perplexity"]
STRICT = {"_strict_response_validation": True}  # or these SDKs take any reply


class Contract(NamedTuple):
    vendor: str
    kind: str
    call: Callable  # of the client; gives the first snippet, the page's text or the answer
    added: str = ""  # fields that the SDK adds with defaults of its own
    ours_alone: str = ""  # fields that the SDK cannot send


def address(you):
    """You.com's SDK ignores its client's address unless each call repeats it."""
    return {"server_url": you.sdk_configuration.server_url}


TAVILY = {
    "search_depth": "basic",
    "topic": "general",
    "chunks_per_source": 3,
    "include_raw_content": False,
}
NIMBLE = {"query": QUERY, "search_depth": "lite", "full_content": False, "focus": "general", "max_results": 8}
VALYU = {"search_type": "web", "max_num_results": 8, "relevance_threshold": 0}
VALYU_ADDS = "is_tool_call fast_mode url_only include_abstracts"

CONTRACTS = [
    Contract(
        "exa_auto",
        "search",
        lambda c: (
            c.search(QUERY, type="auto", num_results=8, contents={"highlights": True})
            .results[0]
            .highlights[0]
        ),
    ),
    Contract("exa_auto", "fetch", lambda c: c.get_contents([URL], text=True).results[0].text),
    Contract("exa_auto", "answer", lambda c: c.answer(QUERY).answer, "stream text"),
    Contract(
        "tavily_basic",
        "search",
        lambda c: c.search(QUERY, max_results=8, include_answer=False, **TAVILY)["results"][0]["content"],
    ),
    Contract(
        "tavily_basic",
        "fetch",
        lambda c: c.extract([URL], extract_depth="basic", format="markdown", timeout=60)["results"][0][
            "raw_content"
        ],
    ),
    Contract("tavily_basic", "answer", lambda c: c.search(QUERY, include_answer=True, **TAVILY)["answer"]),
    Contract(
        "parallel_fast",
        "search",
        lambda c: (
            c.search(
                objective=QUERY, search_queries=[QUERY], mode="fast", advanced_settings={"max_results": 8}
            )
            .results[0]
            .excerpts[0]
        ),
    ),
    Contract(
        "parallel_fast",
        "fetch",
        lambda c: (
            c.extract(urls=[URL], max_chars_total=16000, advanced_settings={"full_content": True})
            .results[0]
            .full_content
        ),
    ),
    Contract(
        "perplexity_low",
        "search",
        lambda c: c.search.create(query=QUERY, max_results=8, search_context_size="low").results[0].snippet,
    ),
    Contract(
        "perplexity_low",
        "fetch",
        lambda c: (
            c.search.create(
                query=URL, max_results=1, search_context_size="high", search_domain_filter=["example.com"]
            )
            .results[0]
            .snippet
        ),
    ),
    Contract(
        "sonar",
        "answer",
        lambda c: (
            c.responses.create(
                input=QUERY, model="perplexity/sonar", tools=[{"type": "web_search"}], tool_choice="required"
            ).output_text
        ),
    ),
    Contract("firecrawl", "search", lambda c: c.search(QUERY, limit=8).web[0].description, "origin timeout"),
    Contract(
        "firecrawl",
        "fetch",
        lambda c: c.scrape(URL, formats=["markdown"]).markdown,
        "origin onlyMainContent maxAge blockAds fastMode mobile removeBase64Images storeInCache",
    ),
    Contract(
        "linkup_fast",
        "search",
        lambda c: (
            c.search(QUERY, depth="fast", output_type="searchResults", max_results=8).results[0].content
        ),
    ),
    Contract("linkup_fast", "fetch", lambda c: c.fetch(URL, mode="standard", render_js=True).markdown),
    Contract(
        "linkup_fast", "answer", lambda c: c.search(QUERY, depth="fast", output_type="sourcedAnswer").answer
    ),
    Contract(
        "you_highlights_core",
        "search",
        lambda c: (
            c.search(
                query=QUERY,
                count=8,
                knowledge="core",
                extraction={"extraction_mode": "highlights"},
                **address(c),
            )
            .results.web[0]
            .contents.highlights[0]
        ),
        "language",
    ),
    Contract(
        "you_highlights",
        "fetch",
        lambda c: c.contents(urls=[URL], formats=["markdown"], crawl_timeout=20, **address(c))[0].markdown,
        "max_age",
    ),
    Contract("you_highlights", "answer", lambda c: c.answer(query=QUERY, **address(c)).answer),
    Contract("nimble_lite", "search", lambda c: c.search(**NIMBLE).results[0].description),
    Contract("nimble_lite", "fetch", lambda c: c.extract.run(url=URL, formats=["markdown"]).data.markdown),
    Contract("nimble_lite", "answer", lambda c: c.search(include_answer=True, **NIMBLE).answer),
    Contract("tinyfish", "search", lambda c: c.search.query(QUERY).results[0].snippet),
    Contract("tinyfish", "fetch", lambda c: c.fetch.get_contents([URL], format="markdown").results[0].text),
    Contract("keenable", "search", lambda c: c.search(QUERY)[0].snippet, ours_alone="max_results"),
    Contract("keenable", "fetch", lambda c: c.fetch(URL).content),
    Contract("keenable_keyed", "search", lambda c: c.search(QUERY)[0].snippet, ours_alone="max_results"),
    Contract("keenable_keyed", "fetch", lambda c: c.fetch(URL).content),
    Contract("ollama", "search", lambda c: c.web_search(QUERY, max_results=8).results[0].content),
    Contract("ollama", "fetch", lambda c: c.web_fetch(URL).content),
    Contract("valyu", "search", lambda c: c.search(QUERY, **VALYU).results[0].content, VALYU_ADDS),
    Contract("valyu", "fetch", lambda c: c.contents([URL]).results[0].content),
]


def wire(request, without=()):
    fields = {name: value for name, value in (request.json or request.query).items() if name not in without}
    return request.method, request.path, [request.headers.get(name) for name in AUTH_HEADERS], fields


def agreed(contract, serve, pages=PAGES, **filters):
    """What the SDK read and what we read, once the two requests are found to be the same."""
    backend = vendor(contract.vendor)
    emulator = emulator_for(backend)
    module, connect = CLIENTS[emulator.backend]
    sdk = pytest.importorskip(module)
    serve(emulator).search = lambda query: pages
    api_key = emulator.key if backend.keys() else ""

    read = contract.call(connect(sdk, api_key, emulator.url))
    outcome = ask(backend, contract.kind, URL if contract.kind == "fetch" else QUERY, **filters)

    theirs, ours = emulator.requests
    assert wire(theirs, without=contract.added.split()) == wire(ours, without=contract.ours_alone.split())
    return read, outcome.value


@pytest.mark.parametrize("contract", CONTRACTS, ids=lambda contract: f"{contract.vendor}-{contract.kind}")
def test_the_sdk_agrees(contract, serve):
    read, _ = agreed(contract, serve)
    assert read == ("50" if contract.kind == "answer" else TEXT)
