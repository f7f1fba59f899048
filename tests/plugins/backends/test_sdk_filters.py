"""Given the filters in its own arguments, each SDK sends what we send, and reads the date that we read."""

from datetime import date

import pytest

from evalcore import Filters
from evalcore.dates import read_date, today
from tests.emulators.market import vendor
from tests.emulators.vendor import Page
from tests.plugins.backends.test_sdk_contracts import (
    NIMBLE,
    QUERY,
    TAVILY,
    VALYU,
    VALYU_ADDS,
    Contract,
    address,
    agreed,
)

pytestmark = pytest.mark.opt_in

DAY = "2026-04-03"
MONTH_FIRST = "04/03/2026"
PAGE = Page("https://example.com/a", "A", "Ein Widget fasst 50.", "2026-05-06", "DE", "de")
DOMAINS = {"include_domains": ["example.com"], "exclude_domains": ["example.net", "example.org"]}

# Each takes the client and one of DOMAINS, and gives the first hit's date as the SDK reads it.


def exa(client, domains):
    reply = client.search(
        QUERY,
        type="auto",
        num_results=8,
        contents={"highlights": True},
        start_published_date=f"{DAY}T00:00:00.000Z",
        user_location="DE",
        **domains,
    )
    return reply.results[0].published_date


def firecrawl(client, domains):
    dates = f"cdr:1,cd_min:{MONTH_FIRST},cd_max:{today():%m/%d/%Y}"
    client.search(QUERY, limit=8, tbs=dates, country="DE", **domains)


def keenable(client, domains):
    (site,) = domains["include_domains"]
    return client.search(QUERY, site=site, published_after=DAY)[0].published_at


def linkup(client, domains):
    since = date.fromisoformat(DAY)
    client.search(QUERY, depth="fast", output_type="searchResults", max_results=8, from_date=since, **domains)


def nimble(client, domains):
    reply = client.search(start_date=DAY, country="DE", locale="de", **NIMBLE, **domains)
    return reply.results[0].additional_data["publish_date"]


def parallel(client, domains):
    policy = {"after_date": date.fromisoformat(DAY), **domains}
    settings = {"max_results": 8, "location": "DE", "source_policy": policy}
    reply = client.search(objective=QUERY, search_queries=[QUERY], mode="fast", advanced_settings=settings)
    return reply.results[0].publish_date


def perplexity_fields(domains):
    excluded = [f"-{domain}" for domain in domains.get("exclude_domains", [])]
    return {
        "search_domain_filter": domains.get("include_domains", excluded),
        "search_after_date_filter": MONTH_FIRST,
    }


def perplexity(client, domains):
    reply = client.search.create(
        query=QUERY,
        max_results=8,
        search_context_size="low",
        country="DE",
        search_language_filter=["de"],
        **perplexity_fields(domains),
    )
    return reply.results[0].date


def sonar(client, domains):
    tool = {"type": "web_search", "filters": perplexity_fields(domains), "user_location": {"country": "DE"}}
    reply = client.responses.create(
        input=QUERY, model="perplexity/sonar", tools=[tool], tool_choice="required"
    )
    return reply.output[0].results[0].date


def tavily(client, domains):
    client.search(
        QUERY,
        max_results=8,
        include_answer=False,
        start_date=DAY,
        country="germany",
        language="de",
        filter_by_language=True,
        **TAVILY,
        **domains,
    )


def tinyfish(client, domains):
    joined = {name: ",".join(hosts) for name, hosts in domains.items()}
    return client.search.query(QUERY, after_date=DAY, location="DE", language="de", **joined).results[0].date


def valyu(client, domains):
    reply = client.search(
        QUERY,
        included_sources=domains.get("include_domains"),
        excluded_sources=domains.get("exclude_domains"),
        start_date=DAY,
        country_code="DE",
        **VALYU,
    )
    return reply.results[0].publication_date


def you(client, domains):
    reply = client.search(
        query=QUERY,
        count=8,
        knowledge="core",
        extraction={"extraction_mode": "highlights"},
        freshness=f"{DAY}to{today()}",
        country="DE",
        language="DE",
        **domains,
        **address(client),
    )
    return reply.results.web[0].page_age


CONTRACTS = [
    Contract("exa_auto", "search", exa),
    Contract("firecrawl", "search", firecrawl, "origin timeout"),
    Contract("keenable", "search", keenable, ours_alone="max_results"),
    Contract("linkup_fast", "search", linkup),
    Contract("nimble_lite", "search", nimble),
    Contract("parallel_fast", "search", parallel),
    Contract("perplexity_low", "search", perplexity),
    Contract("sonar", "answer", sonar),
    Contract("tavily_basic", "search", tavily),
    Contract("tinyfish", "search", tinyfish),
    Contract("valyu", "search", valyu, VALYU_ADDS),
    Contract("you_highlights_core", "search", you),
]


@pytest.mark.parametrize(
    ("contract", "domain_list"),
    [
        pytest.param(contract, name, id=f"{contract.vendor}-{name}")
        for contract in CONTRACTS
        for name in DOMAINS
        if name in vendor(contract.vendor).filter_fields.names()
    ],
)
def test_the_sdk_agrees_on_filters_and_dates(contract, domain_list, serve):
    backend = vendor(contract.vendor)
    domains = {domain_list: DOMAINS[domain_list]}
    wanted = Filters(since=DAY, country="DE", language="de", **domains)
    sent, _ = backend.filter_fields.sendable(contract.kind, wanted, backend.params)
    with_domains = contract._replace(call=lambda client: contract.call(client, domains))

    their_date, reply = agreed(with_domains, serve, [PAGE], **sent.given())

    (hit,) = reply.hits
    assert hit.published == read_date(their_date)
