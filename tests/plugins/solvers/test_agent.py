import json
from pathlib import Path

import pytest

import evalcore
from tests.emulators.openai import calls
from tests.emulators.server import Raw
from tests.emulators.vendor import PAGES, Page
from tests.scenarios import QUICK, queries, row

pytestmark = pytest.mark.usefixtures("no_reports")


@pytest.fixture
def converse(exa, openai, questions):
    """Run one trial in which the model gives these replies, and return what its tools told it."""

    def run(replies, *overrides):
        replies = iter(replies)
        openai.reply = lambda messages, tools: next(replies, "50")
        evalcore.run([*questions(1), *QUICK, "vendor=exa", "solver=agent", *overrides])
        return [m["content"] for m in openai.requests[-1].json["messages"] if m["role"] == "tool"]

    return run


def search(query="q"):
    return "web_search", {"query": query}


def may_call_tools(openai):
    """For each request. All of them list the same tools, the last one too."""
    bodies = [request.json for request in openai.requests]
    assert all(body["tools"] == bodies[0]["tools"] for body in bodies)
    return [body.get("tool_choice") != "none" for body in bodies]


def test_several_calls_in_a_turn_run_in_order_within_the_budget(converse, exa, openai):
    told = converse([calls(search("a"), search("b"), search("c"))], "budget.searches=2")
    assert queries(exa) == ["a", "b"]
    assert "budget for web_search is spent" in told[2]
    assert may_call_tools(openai) == [True, False]


def test_mistakes_cost_no_search(converse, exa, openai):
    mistakes = [("web_search", "{not json"), ("web_search", "[]"), search(" "), search(7), ("browse", {})]
    told = converse([calls(*mistakes, ("web_fetch", {"url": "file:///etc/passwd"}))], "budget=search_fetch")
    assert all(text.startswith("Error") for text in told)
    assert (len(told), exa.requests, row()["score"]) == (6, [], 1)
    for call in openai.requests[-1].json["messages"][2]["tool_calls"]:  # some servers refuse anything else
        assert isinstance(json.loads(call["function"]["arguments"]), dict)


def test_a_tool_call_that_groq_refuses_costs_a_turn_and_no_search(converse, exa, openai):
    refusal = {"code": "tool_use_failed", "message": "No.", "failed_generation": "<function=web_search{"}
    openai.sabotage = lambda request: Raw(400, {"error": refusal}) if len(openai.requests) == 1 else None

    told = converse([calls(search())], "budget.turns=2")

    assert told[0].startswith("Error: the arguments must be a JSON object")
    assert may_call_tools(openai) == [True, True, False]
    assert (queries(exa), row()["score"]) == (["q"], 1)


def test_a_model_that_calls_nothing_is_scored(converse, exa):
    assert (converse([]), exa.requests, row()["score"]) == ([], [], 1)


def test_a_model_that_never_stops_gets_one_last_turn(converse, openai):
    converse([calls(("browse", {}))] * 9, "budget.turns=3")
    assert may_call_tools(openai) == [True, True, True, False]
    assert (row()["score"], row()["unscored"]) == (0, 0)


def test_hits_and_pages_are_cut_to_the_budget(converse, exa):
    exa.search = lambda query: [Page(f"https://example.com/{n % 3}", "T", "x" * 50) for n in range(5)]
    fetches = [("web_fetch", {"url": url}) for url in (PAGES[0].url, "https://example.com/gone")]
    limits = ["budget=search_fetch", "budget.hit_chars=4", "budget.page_chars=8"]
    hits, page, gone = converse([calls(search(), *fetches)], *limits)
    assert hits == "\n\n".join(f"[{n + 1}] T\nURL: https://example.com/{n}\nxxxx" for n in range(3))
    assert page.endswith("\nA widget")
    assert gone == "Error: that page could not be read."


def test_a_rejected_query_is_told_without_the_vendors_name_and_not_retried(converse, exa, openai):
    exa.sabotage = lambda r: Raw(400, {"error": "Exa: too long"}) if r.json["query"] == "long" else None
    told = converse([calls(search("long")), calls(search("short"))])
    assert "rejected" in told[0]
    assert (queries(exa), row()["score"], row()["vendor_errors"]) == (["long", "short"], 1, 0)
    assert "exa" not in str(openai.requests[-1].json).lower().replace("example", "")


@pytest.mark.parametrize("solver", ["agent", "rag"])
def test_with_no_vendor_the_question_is_asked_closed_book(converse, openai, solver):
    converse([], "vendor=none", f"solver={solver}", "budget=search_fetch")
    (request,) = openai.requests
    assert "tools" not in request.json


def test_direct_takes_the_vendors_answer_and_calls_no_model(exa, questions):
    evalcore.run([*questions(1), "vendor=exa", "solver=direct", "judge=exact"])
    assert (exa.requests[0].path, row()["score"]) == ("/answer", 1)


@pytest.mark.parametrize("solver", ["rag", "agent"])
@pytest.mark.parametrize("is_told", [True, False])
def test_a_cell_added_later_is_told_the_same_date(cli, exa, openai, questions, solver, is_told):
    as_stored = [] if is_told else ["solver.tell_date=false"]
    evalcore.run([*questions(1), *QUICK, "vendor=exa", f"solver={solver}", *as_stored])
    manifest = Path("sweep/sweep.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"created_at": 1_700_000_000}))
    openai.requests.clear()

    assert cli("resume", "sweep", "vendor=exa,none").code == 0

    (request,) = openai.requests
    assert request.json["messages"][0]["content"].endswith("Today's date is 2023-11-14.") == is_told
