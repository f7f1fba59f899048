"""What must hold for every HTTP vendor."""

import datetime
import json
import os
from pathlib import Path
from urllib.parse import quote

import pytest

import evalcore
from tests.emulators.market import EMULATORS, MODULES, ask, emulator_for, presets, vendor
from tests.emulators.openai import calls
from tests.emulators.server import Raw
from tests.emulators.vendor import PAGES, Page
from tests.scenarios import stored_text

pytestmark = pytest.mark.usefixtures("no_reports")

BOARD = (
    "parallel_turbo parallel_fast exa_fast exa_instant tavily_fast brave linkup_fast perplexity_low "
    "parallel_basic parallel_advanced exa_auto exa_deep tavily_basic tavily_advanced linkup_standard "
    "perplexity_high firecrawl tinyfish nimble_lite nimble_standard you_highlights you_highlights_core"
)
TAVILY_SEARCH_EVALS = "tavily_evals exa_evals brave_evals serper_evals perplexity_search_evals sonar"
KEY_VARIABLES = {
    "brave": "BRAVE_SEARCH_API_KEY BRAVE_API_KEY",
    "perplexity": "PERPLEXITY_API_KEY PERPLEXITY_API",
    "sonar": "PERPLEXITY_API_KEY PERPLEXITY_API",
    "tinyfish": "TINYFISH_API_KEY TINYFISH_KEY",
    "you": "YDC_API_KEY YOU_API_KEY YOU_KEY",
}
TEXTS = {"search": "widget limit", "fetch": PAGES[0].url, "answer": "How many items fit?"}
QUICK = ["model.client=http", "judge=exact", "retries=0"]


def able(kind, names=EMULATORS):
    return [name for name in names if kind in vendor(name).abilities()]


def first_ability(name):
    return "search" if "search" in vendor(name).abilities() else "answer"


# One preset for each way of reading a reply
FORMATS = [*EMULATORS, "brave_web", "keenable_keyed"]
CALLS = [(name, kind) for kind in TEXTS for name in able(kind, FORMATS)]
KEYED = [name for name in [*EMULATORS, "keenable_keyed"] if vendor(name).keys()]
NO_PUBLISHED_PRICE = ("ollama",)


@pytest.fixture
def start(serve):
    return lambda name: serve(emulator_for(vendor(name)))


@pytest.fixture
def market(serve):
    return [serve(emulator()) for emulator in EMULATORS.values()]


@pytest.mark.parametrize(("name", "kind"), [(name, kind) for kind in TEXTS for name in able(kind, presets())])
def test_every_preset_finds_the_answer(name, kind, start):
    start(name)
    backend = vendor(name)
    backend.open()

    reply = ask(backend, kind, TEXTS[kind], backend.count(8), objective="limit").value

    if kind == "answer":
        assert reply.answer == "50"
    else:
        assert "at most 50" in reply.hits[0].text


def test_the_published_setups_have_presets():
    assert set(f"{BOARD} {TAVILY_SEARCH_EVALS}".split()) <= set(presets())


def test_aliases():
    names = [vendor(alias).name for alias in ("exa", "tavily", "linkup")]
    assert names == ["exa_auto", "tavily_fast", "linkup_fast"]
    assert [emulator_for(vendor(name)).backend for name in EMULATORS] == list(EMULATORS)


@pytest.mark.parametrize("name", presets())
def test_a_preset_has_a_rate_limit_and_a_dated_price(name):
    backend = vendor(name)
    assert presets()[name]["rps"] > 0
    assert datetime.date.fromisoformat(backend.price.as_of)
    price = backend.price.listed(first_ability(name), backend, backend.count(8))
    assert (price is None) == (name in NO_PUBLISHED_PRICE)


@pytest.mark.parametrize(
    ("name", "variable"),
    [(name, one) for name, variables in KEY_VARIABLES.items() for one in variables.split()],
)
def test_each_name_for_a_key_works(name, variable, start):
    os.environ[variable] = os.environ.pop(start(name).key_variable)
    assert ask(vendor(name), first_ability(name), "widget").error is None


@pytest.mark.parametrize(
    ("name", "row"),
    [
        pytest.param(row.vendor or name, row, id=f"{name}: {row.name}")
        for name, module in MODULES.items()
        for row in module.ERRORS
    ],
)
def test_an_error_means_the_right_thing(name, row, start):
    emulator = start(name)
    emulator.sabotage = lambda request: row.reply

    outcome = ask(vendor(name), row.kind, TEXTS[row.kind])

    assert (outcome.error and outcome.error.fault) == row.fault
    assert (len(emulator.requests) > 1) == (row.fault in ("vendor", "timeout", "rate"))
    if row.fault is None:
        assert outcome.value.hits == []


@pytest.mark.parametrize("name", KEYED)
def test_a_wrong_key_stops_the_vendor(name, start):
    os.environ[start(name).key_variable] = "wrong-key-0123456789"
    assert ask(vendor(name), first_ability(name), "widget").error.fault == "access"


@pytest.mark.parametrize("name", FORMATS)
def test_params_reach_the_vendor_as_given(name, start):
    start(name)
    outcome = ask(vendor(name, params={"no_such_field": 1}), first_ability(name), "widget")
    assert outcome.error.fault == "rejected"


@pytest.mark.parametrize(("name", "kind"), CALLS)
def test_a_broken_reply_is_never_an_empty_one(name, kind, start):
    emulator = start(name)
    for body in (
        "<html>Just a moment</html>",
        '{"results": [{"url": "https://exa',
        "",
        {},
        {"error": "No."},
        [],
    ):
        emulator.sabotage = lambda request, body=body: Raw(200, body)
        error = ask(vendor(name), kind, TEXTS[kind]).error
        no_page = (name, kind, body) == ("you", "fetch", [])  # its pages come as a bare list
        assert error.fault == ("page" if no_page else "vendor"), body


@pytest.mark.parametrize("name", able("search", FORMATS))
def test_no_hits_is_not_an_error(name, start):
    start(name).search = lambda query: []
    assert ask(vendor(name), "search", "widget").value.hits == []


@pytest.mark.parametrize("name", able("fetch"))
def test_a_dead_or_empty_page_fails_that_fetch_alone(name, start):
    emulator = start(name)
    for page in (None, Page(PAGES[0].url, None, None)):
        emulator.fetch = lambda url, page=page: page
        assert ask(vendor(name), "fetch", PAGES[0].url).error.fault == "page"
    assert len(emulator.requests) == 2


def pruned(value):
    """A reply without its null fields, and without what it says about cost."""
    if isinstance(value, list):
        return [pruned(item) for item in value]
    if not isinstance(value, dict):
        return value
    costs = ("costDollars", "usage", "credits", "creditsUsed", "total_deduction_dollars")
    return {key: pruned(item) for key, item in value.items() if item is not None and key not in costs}


@pytest.mark.parametrize(("name", "kind"), [call for call in CALLS if call[1] != "fetch"])
def test_titles_snippets_and_costs_may_be_null_or_missing(name, kind, start):
    emulator, backend = start(name), vendor(name)
    emulator.search = lambda query: [Page(PAGES[0].url, None, None)]
    with_nulls = ask(backend, kind, "widget")
    emulator.sabotage = lambda request: pruned(json.loads(with_nulls.raw))
    without = ask(backend, kind, "widget")

    assert with_nulls.value.hits == without.value.hits == [evalcore.Hit(url=PAGES[0].url)]
    assert without.cost_usd == backend.price.listed(kind, backend, 8)


@pytest.mark.parametrize("name", [name for name in able("search", FORMATS) if name != "parallel"])
def test_the_query_arrives_unchanged(name, start):
    query, seen = 'site:Example.com/a  "naïve" C++ & 100% ${x} #1?', []
    start(name).search = lambda text: seen.append(text) or []
    ask(vendor(name), "search", query)
    assert seen == [query]


def test_the_same_hits_give_the_same_model_input(market, openai, questions):
    pages = [
        Page(f"https://example.com/{n}", f"Größe {n}", "First.\nSecond. " + "x" * 2000) for n in range(12)
    ]
    for emulator in market:
        emulator.search = lambda query: pages
    # The presets left out ask for ten hits, as tavily-search-evals does.
    names = [name for name in able("search", presets()) if vendor(name).count(8) == 8]

    evalcore.run([*questions(1), f"vendor={','.join(names)}", "solver=rag", *QUICK, "max_cost_usd=null"])

    first, *rest = [request.json for request in openai.requests]
    assert rest == [first] * (len(names) - 1)
    assert "Größe 7" in str(first)
    assert "Größe 8" not in str(first)


@pytest.mark.reports
def test_an_echoed_key_is_in_no_file_console_line_or_prompt(market, openai, questions, cli):
    for emulator in market:
        leak = f"https://example.com/?key={quote(emulator.key)}"
        emulator.search = lambda query, leak=leak: [Page(leak, leak, leak)]
        emulator.sabotage = lambda request, leak=leak: echo(request, leak)
    openai.reply = lambda messages, tools: (
        "50" if messages[-1]["role"] == "tool" else calls(*(("web_search", {"query": q}) for q in queries))
    )
    names = ",".join(able("search", KEYED))
    run = ["-m", *questions(1), f"vendor={names}", "solver=agent", *QUICK, "max_cost_usd=null"]

    queries = ["plain", "reject"]
    finished = cli(*run)
    queries = ["deny"]
    denied = cli(*run, "repeats=2")

    files = stored_text()
    prompts = str([request.json for request in openai.requests])
    console = denied.out + denied.err + finished.out + finished.err
    assert (finished.code, denied.code) == (0, 1)
    for text in (files, prompts, console):
        assert "key=[key]" in text
        assert not [emulator.key for emulator in market if emulator.key in text]


def echo(request, leak):
    sent = str((request.json, request.query))
    status = 400 if "reject" in sent else 401 if "deny" in sent else None
    return status and Raw(status, {"error": leak})


@pytest.mark.parametrize("name", presets())
def test_the_manual_names_each_vendor_and_the_variables_that_list_leaves_out(name):
    manual = (Path(__file__).parents[3] / "docs" / "reference" / "vendors.md").read_text(encoding="utf-8")
    _, *other_variables = vendor(name).api_key_env or [None]

    assert name.partition("_")[0] in manual.lower()
    assert [variable for variable in other_variables if f"`{variable}`" not in manual] == []
