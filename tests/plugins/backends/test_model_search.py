import os

import pytest

import evalcore
from evalcore import Backend, registry
from evalcore.config.presets import Presets
from tests.emulators.market import ask
from tests.emulators.model_search import ModelSearch
from tests.emulators.vendor import PAGES, Page

pytestmark = pytest.mark.usefixtures("no_reports")

SOL = {"name": "gpt-5.6-sol"}
SONNET = {"name": "claude-sonnet-4-6"}


@pytest.fixture
def provider(serve):
    return serve(ModelSearch())


def built(model):
    preset = Presets().preset("vendor", "model_search") | {"model": model, "rps": None}
    return registry.build(Backend, preset, "vendor")


def answer(model, **filters):
    return ask(built(model), "answer", "How many items fit?", **filters)


def test_it_runs_a_trial(provider, questions):
    sweep = evalcore.run([*questions(1), "vendor=model_search", "solver=direct", "judge=exact"])

    assert list(sweep.trials.score) == [1]
    assert provider.requests[0].json["tool_choice"] == "required"


# 1,000 tokens in and 100 out, at $5 and $30 or at $3 and $15 a million, and a cent for each search
@pytest.mark.parametrize(
    ("model", "searches", "cost"),
    [(SOL, 3, 0.038), (SOL, 0, 0.008), (SONNET, 3, 0.0345), (SONNET, 0, 0.0045)],
)
def test_the_cost_includes_the_searches(model, searches, cost, provider):
    provider.searches = searches

    outcome = answer(model)

    assert outcome.cost_usd == pytest.approx(cost)
    assert [(hit.url, hit.title) for hit in outcome.value.hits] == [page[:2] for page in PAGES]


@pytest.mark.parametrize(
    ("model", "searches"),
    [({"name": "openai/unlisted-1"}, 3), (SOL | {"price": {"input": 50, "output": 300}}, 3)],
)
def test_a_cost_that_may_lack_the_search_fee_is_unknown(model, searches, provider):
    provider.searches = searches
    provider.search = lambda query: []

    outcome = answer(model)

    assert (outcome.value.answer, outcome.cost_usd) == ("50", None)


def test_a_wrong_key_stops_it(provider):
    os.environ["OPENAI_API_KEY"] = "wrong-key-0123456789"
    assert answer(SOL).error.fault == "access"


def test_it_needs_its_models_key(cli, questions):
    model = "vendor.model=claude-sonnet-4-6"
    code, _, err = cli(*questions(1), "vendor=model_search", model, "solver=direct", "judge=exact")

    assert code == 2
    assert "ANTHROPIC_API_KEY" in err


def test_a_paused_turn_is_carried_on_and_all_of_it_is_billed(provider):
    provider.pauses = 2

    outcome = answer(SONNET)

    assert outcome.value.answer == "Searching.\n\nSearching.\n\n50"
    assert outcome.cost_usd == pytest.approx(3 * 0.0345)


def test_a_turn_that_never_ends_is_no_answer_and_is_billed(provider):
    provider.pauses = 100

    outcome = answer(SONNET)

    assert (outcome.value, outcome.error.fault) == (None, "rejected")
    assert outcome.cost_usd == pytest.approx(len(provider.requests) * 0.0345)


def test_a_failure_after_a_pause_keeps_what_was_billed(provider):
    provider.pauses = 1
    provider.sabotage = lambda request: provider.refuse("No.") if request.json["messages"][1:] else None

    assert answer(SONNET).cost_usd == pytest.approx(0.0345)


def test_it_searches_with_gpt_6_luna(provider):
    assert answer({"name": "gpt-6-luna"}).cost_usd == pytest.approx(0.03015)


def test_only_openais_search_tool_takes_filters(provider):
    wanted = Page("https://example.org/de", "A", "50", country="DE")
    others = [Page("https://example.org/us", "B", "50"), wanted._replace(url="https://example.net/de")]
    provider.search = lambda query: [*others, wanted]

    hits = answer(SOL, include_domains="example.org", country="DE").value.hits

    assert [hit.url for hit in hits] == [wanted.url]
    assert built(SOL).filter_fields.names() == ["include_domains", "country"]
    assert built(SONNET).filter_fields.names() == []
