"""Features that were built apart, used at once. Every figure is checked against the emulators' own logs."""

import csv
import shlex
import signal
import sys
from collections import Counter
from pathlib import Path

import pytest

import evalcore
from tests.emulators.brave import Brave
from tests.emulators.invented import InventedVendors, Offer, reader_and_judge, widget_in, write_questions
from tests.emulators.openai import calls
from tests.emulators.server import Raw
from tests.emulators.tavily import Tavily
from tests.emulators.vendor import PAGES, Page
from tests.folders import read_csv
from tests.gateway.market import DOES_NOT_KNOW, KNOWS, knowing
from tests.scenarios import QUICK, number, row, start, wait_until

pytestmark = pytest.mark.slow

AGENT = """
import json, os, urllib.request

def answer(question, tools):
    prompt = f"{tools.search(question)}\\n{question}"
    request = urllib.request.Request(
        os.environ["OPENAI_BASE_URL"] + "/chat/completions",
        json.dumps({"model": "gpt-4.1", "messages": [{"role": "user", "content": prompt}]}).encode(),
        {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"], "Content-Type": "application/json"},
    )
    return json.load(urllib.request.urlopen(request))["choices"][0]["message"]["content"]
"""
OWN_AGENT = ["solver=function", "solver.function=agent.py:answer"]
RETRIEVE = ["solver=retrieve", "judge=answer_recall", "max_lag_ms=null"]
COMMON = ["dataset=file", "dataset.path=mine.csv", "backoff_s=0.01", "max_lag_ms=null"]


@pytest.fixture
def vendors(serve, openai):
    vendors = serve(InventedVendors())
    vendors.offers = {"good": Offer(1, 0.007, 0), "poor": Offer(0, 0.001, 0)}
    vendors.write_presets()
    openai.reply = reader_and_judge
    write_questions("mine.csv", 60)
    Path("agent.py").write_text(AGENT)
    return vendors


def asked(vendors):
    return Counter((request.path.strip("/"), request.json["query"]) for request in vendors.requests)


def search_bill(vendors):
    return sum(vendors.offers[request.path.strip("/")].usd for request in vendors.requests)


def text(result):
    return " ".join((result.out + result.err).split())


def test_a_vendor_whose_hits_are_all_excluded_loses_a_race_beyond_doubt(cli, exa, questions):
    excluded = [Page("https://spam.example/a", "Spam", "It holds 50 items.")]
    exa.sabotage = lambda request: request.json.pop("excludeDomains") and None  # it ignores the filter
    exa.search = lambda query: excluded if exa.requests[-1].json["type"] == "fast" else PAGES
    race = ["vendor=exa_auto,exa_fast", "race=best", "margin=0.2", "filters.exclude_domains=[spam.example]"]
    cli("-m", *questions(30), *RETRIEVE, *race)
    assert row("exa_fast")["race_note"] == "dropped, worse than exa_auto"


def test_a_shared_page_is_checked_against_each_cells_own_excluded_domains(exa, openai, questions):
    moved = Page("https://spam.example/a", "Spam", "It holds 50 items.")
    exa.fetch = lambda url: moved
    fetch = calls(("web_fetch", {"url": "https://example.com/a"}))
    openai.reply = lambda messages, tools: (
        fetch if len(messages) == 2 else "50" if moved.text in messages[-1]["content"] else "No idea"
    )
    agent = [*questions(1), *QUICK, "vendor=exa", "solver=agent", "budget=search_fetch"]
    for out, domains in [("a", "[spam.example],[b.org]"), ("b", "[b.org]"), ("b", "[spam.example]")]:
        evalcore.run([*agent, f"filters.exclude_domains={domains}", f"out={out}"])
    for out in "ab":
        summary = evalcore.load(out).summary
        assert {("spam" in each.cell, each.score) for each in summary.itertuples()} == {(True, 0), (False, 1)}
    assert len(exa.requests) == 2


def test_a_search_that_a_redo_paid_for_is_the_one_that_a_resume_reads(cli, exa, openai, questions):
    exa.search = lambda query: [] if number(exa.requests[-1]) == 0 else PAGES
    cli(*questions(3), *QUICK, "vendor=exa")
    exa.search = lambda query: PAGES
    openai.sabotage = lambda request: Raw(402)
    cli("resume", "sweep", "redo=vendor_errors")
    assert row()["unscored"] == 1
    openai.sabotage = lambda request: None
    exa.requests.clear()
    cli("resume", "sweep")
    assert (row()["unscored"], row()["empty_searches"], exa.requests) == (0, 0, [])


def test_an_own_price_for_extra_hits_goes_by_how_many_the_agent_asked_for(exa, questions):
    Path("agent.py").write_text("def answer(question, tools): return str(tools.search(question, count=12))")
    prices = ["vendor.price.search=0.004", "vendor.price.extra_hit=0.001", "budget.hits=25"]
    evalcore.run([*questions(1), *OWN_AGENT, "vendor=exa", "judge=contains", *prices])
    assert exa.requests[0].json["numResults"] == 12  # ten are included
    assert (row()["search_cost_usd"], row()["search_cost_per_1000_tasks_usd"]) == pytest.approx((0.006, 6))


def test_a_race_of_cells_that_share_their_searches_spends_what_was_billed(cli, vendors):
    race = ["vendor=good,poor", "race=best", "margin=0.2", "budget.hit_chars=100,200", "out=sweep"]
    assert cli("-m", *COMMON, *RETRIEVE, *race).code == 0
    assert evalcore.load("sweep").summary.search_cost_usd.sum() == pytest.approx(search_bill(vendors))
    assert search_bill(vendors) < 60 * (0.007 + 0.001)


def test_a_race_of_an_own_agent_outlasts_an_outage_and_a_kill_and_answers_to_labels(cli, vendors, openai):
    both = ["-m", *COMMON, "vendor=good,poor"]
    cli(*both, *RETRIEVE, "limit=3", "out=earlier")
    earlier_usd = search_bill(vendors)

    refused = []

    def outage(request):
        if request.path == "/good" and len(vendors.requests) > 10:
            refused.append(request)
            return Raw(503)
        return None

    vendors.sabotage = outage
    judge = ["judge=simpleqa", "judge.model.name=gpt-4.1", "judge.model.client=http"]
    race = ["race=best", "margin=0.2", "reuse=earlier", "concurrency=1", "out=sweep"]
    process = start(*both, *OWN_AGENT, *judge, *race)
    wait_until(lambda: len(refused) > 8)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    vendors.sabotage = lambda request: None
    vendors.requests = [request for request in vendors.requests if request not in refused]
    result = cli("resume", "sweep", "concurrency=4")

    assert (result.code, "Pick good: 100% right, at $9.80 per 1,000" in text(result)) == (0, True)
    sweep = evalcore.load("sweep")
    standings = sweep.summary[["race_status", "tasks", "score", "vendor_errors"]].to_numpy().tolist()
    assert standings == [["pick", 10, 1, 0], ["dropped", 10, 0, 0]]
    # Only what was in flight at the kill is billed and not recorded: at most a call of the other vendor's.
    bill_usd = search_bill(vendors) - earlier_usd + openai.billed_usd
    assert -1e-9 < bill_usd - sweep.store.spent_usd() < 0.003
    assert {count for (vendor, _), count in asked(vendors).items() if vendor == "good"} == {1}

    cli("label", "sweep", "--tasks", "10")
    answers = read_csv("sweep/labels.csv")
    with Path("sweep/labels.csv").open("w", newline="") as file:
        sheet = csv.DictWriter(file, answers[0])
        sheet.writeheader()
        sheet.writerows(answer | {"label": "n"} for answer in answers)
    cli("label", "sweep", "--read", "sweep/labels.csv")
    assert "Best guess: good" in text(cli("report", "sweep"))


def test_a_race_of_setups_under_an_own_agent_outlasts_a_kill_and_an_edit(cli, vendors, openai):
    Path("agent.py").write_text(AGENT)
    race = ["vendor=good,poor,poor+good", "race=best", "margin=0.2", "judge=contains", "concurrency=4"]
    process = start("-m", *COMMON, *OWN_AGENT, *race, "out=sweep")
    wait_until(lambda: len(openai.requests) > 20)
    process.send_signal(signal.SIGKILL)
    process.communicate()

    Path("agent.py").write_text(AGENT + "# a remark")
    assert cli("resume", "sweep").code == 2
    assert cli("resume", "sweep", "redo=stale").code == 0

    sweep = evalcore.load("sweep")
    assert sweep.decision.pick == "good"
    assert set(sweep.trials.query("status == 'ok'").doubt) == {""}
    lost_in_flight = search_bill(vendors) - sweep.summary.search_cost_usd.sum()
    assert -1e-9 <= lost_in_flight <= 4 * (0.007 + 0.001)


SERVICE = """
import json, os, urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer

def post(service, path, body):
    headers = {"Authorization": "Bearer " + os.environ[service + "_API_KEY"]}
    url = os.environ[service + "_BASE_URL"] + path
    request = urllib.request.Request(url, json.dumps(body).encode(), headers)
    return json.load(urllib.request.urlopen(request))

class Agent(BaseHTTPRequestHandler):
    def do_POST(self):
        question = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["question"]
        urls = [hit["url"] for hit in post("TAVILY", "/search", {"query": question})["results"]]
        pages = post("TAVILY", "/extract", {"urls": urls})["results"] if urls else []
        messages = [{"role": "user", "content": open("prompt.txt").read() + str(pages) + question}]
        reply = post("OPENAI", "/chat/completions", {"model": "gpt-4.1", "messages": messages})
        print(question, file=open("asked.txt", "a"))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(reply["choices"][0]["message"]["content"].encode())

HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Agent).serve_forever()
"""


def test_a_race_of_setups_under_a_service_outlasts_an_edit_and_a_kill(cli, serve, exa, openai, questions):
    """Tavily finds the page for the odd tasks, and Brave for the even ones. Only Exa's fetch can read it."""
    tavily, brave = serve(Tavily()), serve(Brave())
    tavily.search = lambda query: [KNOWS] if widget_in(query) % 2 else []
    brave.search = lambda query: [DOES_NOT_KNOW if widget_in(query) % 2 else KNOWS]
    knowing(exa, tasks=0)
    openai.reply = lambda messages, tools: (
        "50" if "Read." in str(messages) and KNOWS.text in str(messages) else "I do not know"
    )
    Path("service.py").write_text(SERVICE)
    Path("prompt.txt").write_text("Guess.")
    Path("asked.txt").write_text("From an earlier day.")
    service = ["solver=service", f"solver.run={shlex.quote(sys.executable)} service.py"]
    setups = [
        "vendor=tavily_basic,tavily_basic+brave_web",
        "vendor.fallback=null,exa",
        "vendor.fetch_with=exa",
    ]
    race = ["race=best", "margin=0.2", "judge=exact", "concurrency=4", "max_lag_ms=null"]

    process = start("-m", *questions(60), *service, *setups, *race)
    wait_until(lambda: len(openai.requests) > 12)
    Path("prompt.txt").write_text("Read.")
    assert "the agent's prompt.txt changed during the run" in process.communicate()[1]
    assert set(evalcore.load("sweep").trials.score.dropna()) == {0}
    assert evalcore.load("sweep").store.spent_usd() == pytest.approx(bill(tavily, brave, exa, openai))

    assert cli("resume", "sweep").code == 2
    process = start("resume", "sweep", "redo=stale")
    before = len(openai.requests)
    wait_until(lambda: len(openai.requests) > before + 8)
    process.kill()
    process.communicate()
    assert cli("resume", "sweep", "redo=stale").code == 0

    sweep = evalcore.load("sweep")
    assert "+" in sweep.decision.pick
    for trial in sweep.trials.query("status == 'ok'").itertuples():
        assert trial.score == ("+" in trial.cell or widget_in(trial.question) % 2)
    lost_in_flight = bill(tavily, brave, exa, openai) - sweep.store.spent_usd()
    assert -1e-9 <= lost_in_flight <= 4 * (0.008 + 0.005)


def bill(tavily, brave, exa, openai):
    of_exa = [0.007 if request.path == "/search" else 0.001 for request in exa.requests]
    return 0.008 * len(tavily.requests) + 0.005 * len(brave.requests) + sum(of_exa) + openai.billed_usd
