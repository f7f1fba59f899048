"""Trouble with a vendor or a model must never become a score."""

import time

import pytest

import evalcore
from tests.emulators.openai import error
from tests.emulators.server import Raw
from tests.emulators.tavily import Tavily
from tests.emulators.vendor import PAGES, Page
from tests.scenarios import QUICK, number, queries, records, researcher, row

EMPTY = Raw(200, {"results": []})
PATIENT = "max_outage_s=60"


@pytest.fixture
def tavily(serve):
    return serve(Tavily())


@pytest.fixture(autouse=True)
def reader(openai):
    """A model that is right only if it was shown the answer."""
    openai.reply = lambda messages, tools: "50" if "at most 50" in str(messages) else "no idea"


@pytest.mark.parametrize("concurrency", [1, 16])
def test_a_vendor_that_goes_empty_for_good_is_unscored_and_then_redone(cli, exa, questions, concurrency):
    exa.sabotage = lambda request: EMPTY if len(exa.requests) > 15 else None
    result = cli(*questions(40), *QUICK, "vendor=exa", f"concurrency={concurrency}")
    assert (result.code, row()["scored"], row()["score"]) == (1, 15, 1)
    assert "Stopped exa_auto: its replies are empty" in result.err
    probes = {record["request"]["probe"] for record in records() if "probe" in record.get("request", {})}
    assert probes and probes <= set(queries(exa)[:15])

    exa.sabotage = lambda request: None
    assert (cli("resume", "sweep").code, row()["scored"], row()["score"]) == (0, 40, 1)


def test_a_last_search_that_is_empty_is_probed_too(cli, exa, questions):
    exa.sabotage = lambda request: EMPTY if len(exa.requests) > 4 else None
    assert cli(*questions(5), *QUICK, "vendor=exa", "concurrency=1").code == 1
    assert (row()["scored"], row()["score"]) == (4, 1)


def test_a_search_that_truly_finds_nothing_is_scored_and_needs_no_probe(exa, questions):
    exa.search = lambda query: [] if len(exa.requests) in (2, 5, 6) else PAGES
    sweep = evalcore.run([*questions(10), *QUICK, "vendor=exa", "concurrency=1", "backoff_s=5"])
    assert (sweep.complete, row()["score"], len(exa.requests)) == (True, 0.7, 10)


def test_a_run_of_true_empty_searches_is_scored_once_a_probe_has_hits(exa, questions):
    evalcore.run([*questions(12), *QUICK, "vendor=exa", "end=1"])
    exa.search = lambda query: PAGES if query.endswith("widget 0?") else []  # as if held to one site
    sweep = evalcore.run([*questions(12), *QUICK, "vendor=exa", "end=12"])
    assert (sweep.complete, row()["score"]) == (True, pytest.approx(1 / 12))


def test_a_vendor_that_never_returns_a_hit_is_stopped_early_and_not_ranked(cli, exa, tavily, questions):
    exa.search = lambda query: []
    result = cli(*questions(60), *QUICK, "vendor=exa,tavily")
    assert (result.code, row("exa_auto")["scored"], row("tavily_fast")["scored"]) == (1, 0, 60)
    assert evalcore.load("sweep").summary["rank"].isna().all()
    assert len(exa.requests) < 50


@pytest.mark.parametrize("reply", [Raw(503), EMPTY, Raw(200, delay_s=30)], ids=["error", "empty", "hang"])
def test_a_vendor_that_is_down_is_waited_for_while_the_other_goes_on(cli, exa, tavily, questions, reply):
    def until_the_other_is_done(request):
        return reply if len(exa.requests) > 5 and len(tavily.requests) < 30 else None

    exa.sabotage = until_the_other_is_done
    command = [*questions(30), *QUICK, "vendor=exa,tavily", "concurrency=2", "vendor.timeout_s=0.7", PATIENT]
    assert cli(*command).code == 0
    assert (row("exa_auto")["score"], row("exa_auto")["vendor_errors"]) == (1, 0)
    assert len(set(queries(exa))) == 30


def test_a_model_that_is_down_is_waited_for_and_no_search_is_bought_twice(cli, exa, openai, questions):
    ends_at = []

    def for_a_while(request):
        if len(openai.requests) == 5:
            ends_at.append(time.monotonic() + 0.8)
        return error(503, "overloaded") if ends_at and time.monotonic() < ends_at[0] else None

    openai.sabotage = for_a_while
    result = cli(*questions(30), *QUICK, "vendor=exa", PATIENT)
    assert (result.code, row()["score"], len(exa.requests)) == (0, 1, 30)
    assert "seems to be down" in result.err
    assert "is back after" in result.err


@pytest.mark.parametrize(("status", "advice"), [(401, "Check its key"), (402, "Add credit")])
def test_a_bad_key_or_no_credit_is_not_waited_for(cli, exa, questions, status, advice):
    exa.sabotage = lambda request: Raw(status) if len(exa.requests) > 5 else None
    result = cli(*questions(30), *QUICK, "vendor=exa", "concurrency=1", PATIENT)
    assert (result.code, advice in result.err) == (1, True)
    assert len(exa.requests) <= 8


def test_a_query_that_takes_the_vendor_down_cannot_keep_the_run_going_for_ever(cli, exa, questions):
    down_for = [0]

    def poisoned(request):
        down_for[0] = 4 if number(request) == 3 else down_for[0] - 1
        return Raw(500) if down_for[0] > 0 else None

    evalcore.run([*questions(4), *QUICK, "vendor=exa", "end=3"])
    exa.sabotage = poisoned
    result = cli("resume", "sweep", "end=4", PATIENT)
    assert (result.code, row()["unscored"], "keeps going down" in result.err) == (1, 1, True)


@pytest.mark.parametrize("reply", [Raw(500), Raw(200, delay_s=30)], ids=["error", "hang"])
def test_retries_0_sends_a_query_once(exa, questions, reply):
    exa.sabotage = lambda request: reply if number(request) == 0 else None
    evalcore.run([*questions(4), *QUICK, "vendor=exa", "retries=0", "vendor.timeout_s=0.7"])
    assert ([number(request) for request in exa.requests].count(0), row()["vendor_errors"]) == (1, 1)


@pytest.mark.parametrize(
    ("status", "failing", "cause"), [(500, "try 1", "failed_call"), (400, "try", "rejected_query")]
)
def test_an_agents_failed_search_is_named_as_the_cause(exa, openai, questions, status, failing, cause):
    def fail_on_widget_1(request):
        query = request.json["query"]
        return Raw(status) if query.startswith(failing) and query.endswith("widget 1?") else None

    openai.reply = researcher
    exa.search = lambda query: [Page("https://example.com", "Widgets", "Nothing of use.")]
    exa.sabotage = fail_on_widget_1
    trials = evalcore.run([*questions(4), *QUICK, "vendor=exa", "solver=agent"]).trials
    assert trials.cause.tolist() == ["", cause, "", "never_retrieved"]


def test_a_models_empty_reply_is_tried_again_and_then_unscored(cli, exa, openai, questions):
    def reply(messages, tools):
        times_asked = sum(request.json["messages"] == messages for request in openai.requests)
        is_empty = "widget 0" in str(messages) or ("widget 1" in str(messages) and times_asked == 1)
        return "" if is_empty else "50"

    openai.reply = reply
    assert cli(*questions(3), *QUICK, "vendor=exa").code == 1
    assert evalcore.load("sweep").trials.status.tolist() == ["unscored", "ok", "ok"]
    assert sum("widget 0" in str(request.json) for request in openai.requests) == 3

    openai.reply = lambda messages, tools: "50"
    assert (cli("resume", "sweep").code, row()["score"], len(exa.requests)) == (0, 1, 3)


def test_a_request_too_large_for_the_model_is_not_met_with_advice_to_resume(cli, exa, openai, questions):
    too_large = error(400, "context_length_exceeded", "This model's maximum context length is 8 tokens.")
    openai.sabotage = lambda request: too_large if "widget 0" in str(request.json) else None
    result = cli(*questions(3), *QUICK, "vendor=exa")
    assert (result.code, row()["unscored"]) == (1, 1)
    assert "a smaller budget.hits" in result.err
    assert "evalcore resume" not in result.err
