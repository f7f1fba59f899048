"""Filters from the command to the vendor and back, with a backend that knows nothing of them."""

import json
import time
from datetime import timedelta
from pathlib import Path

import pytest

import evalcore
from evalcore.dates import today
from evalcore.errors import Refusal
from evalcore.plan.joining import restore
from evalcore.plan.planning import make_plan
from evalcore.store.reader import Store
from tests.emulators.server import Emulator, Raw
from tests.scenarios import records

BACKEND = """
from evalcore import Backend, Hit, Reply

class Mine(Backend):
    async def search(self, query, count, http):
        data = await http.post("/", self.request(query=query, count=count))
        return Reply(hits=[Hit(**row) for row in data["hits"]])

    async def fetch(self, url, objective, http):
        await http.post("/", {"query": url})
        return Reply(hits=[Hit(url=url.replace("short.link", "leak.org"), text="50")])

    async def answer(self, question, http):
        data = await http.post("/", self.request(query=question))
        return Reply(hits=[Hit(**row) for row in data["hits"]], answer="50")
"""
PRESET = """
name: mine
backend: mine
price: {search: 0, fetch: 0, answer: 0}
filter_fields: {include_domains: {field: sites, most: 2}, since: after}
"""
LEAK = {"url": "https://data.leak.org/answers", "text": "The leaked answer is 50."}
PAGE = {"url": "https://a.com/widgets", "text": "It holds 50 items.", "published": "Mar 14, 2020"}


class Mine(Emulator):
    hits = (LEAK, PAGE)

    def env(self):
        return {"MINE_BASE_URL": self.url}

    def handle(self, request):
        return {"hits": self.hits}

    @property
    def asked(self):
        return [request.json for request in self.requests]


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


@pytest.fixture
def mine(serve, no_reports):
    write("plugins/mine.py", BACKEND)
    write("conf/vendor/mine.yaml", PRESET)
    return serve(Mine())


@pytest.fixture
def command(mine, questions):
    return lambda rows=1: [
        *questions(rows),
        "vendor=mine",
        "model=lexical",
        "judge=contains",
        "max_lag_ms=null",
    ]


def calls(kind):
    return [record for record in records() if record.get("kind") == kind]


def test_filters_are_swept_as_an_axis(mine, command):
    sweep = evalcore.run([*command(), "vendor=mine,none", "filters.include_domains=null,[b.org,a.com]"])
    assert sorted(str(asked.get("sites")) for asked in mine.asked) == ["None", "['a.com', 'b.org']"]
    along_filters = sweep.comparisons.query("axis == 'filters'")
    assert along_filters[["a", "b"]].to_numpy().tolist() == [
        ["mine filters.include_domains=null", 'mine filters.include_domains=["a.com","b.org"]']
    ]
    assert [len(ranking) for ranking in sweep.rankings] == [4]
    assert len(sweep.store.trials) == 3  # the baseline's is made once


def test_a_span_stays_the_date_that_it_was_when_the_sweep_began(mine, command, cli, monkeypatch):
    rows = [{"id": "a", "question": "A?", "answer": "50"}]
    rows.append({"id": "b", "question": "B?", "answer": "50", "filters": {"since": "1w"}})
    overrides = [*command(rows), "filters.since=30d", "dataset.columns.filters=filters"]
    long_ago = time.time() - 100 * 86400
    with monkeypatch.context() as earlier:
        earlier.setattr("time.time", lambda: long_ago)
        evalcore.run(overrides)
    start = today() - timedelta(100)
    assert {asked["query"]: asked["after"] for asked in mine.asked} == {
        "A?": str(start - timedelta(30)),
        "B?": str(start - timedelta(7)),
    }

    assert len(evalcore.run(overrides).summary) == 1
    assert cli("resume", "sweep", "filters.since=30d").code == 0
    assert len(mine.requests) == 2
    store = Store(Path("sweep"))
    (for_a_worker,) = restore(store, {store.manifest.cells[0].id: "key"}, solve=True).cells
    assert for_a_worker.filters.since == start - timedelta(30)


def test_only_the_filters_in_use_are_in_a_key(command):
    def key(*overrides):
        rows = [{"question": "A?", "answer": "50", "filters": {"since": "2020-01-01"}}]
        (cell,) = make_plan([*command(rows), *overrides]).cells
        return cell.entry.trial_key(cell.tasks[0], 0)

    other_field = "vendor.filter_fields.since=from"
    assert key() == key(other_field) == key("filters.include_domains=[]", "budget.show_dates=false")
    assert key("filters.include_domains=[a.com,b.org]") == key(
        "filters.include_domains=[B.org,a.com]", other_field
    )
    different = [
        key(),
        key("dataset.columns.filters=filters"),
        key("filters.since=2020-01-02"),
        key("filters.since=2020-01-02", other_field),
        key("budget.show_dates=true"),
    ]
    assert len(set(different)) == len(different)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["filters.country=de"], "mine cannot honour filters.country: it has no such filter"),
        (["filters.include_domains=[a.com,b.com,c.com]"], "it takes at most 2 domains"),
        (["filters.since=1y", "vendor.params.after=2020"], "its `params.after` is set already"),
        (["filters.exclude_domains=leak.org", "solver=direct"], "cannot honour filters.exclude_domains"),
        (["filters.include_domains=x.a.com", "filters.exclude_domains=a.com"], "no domain is left"),
        (["filters.since=2999-01-01"], "in the future"),
        (["filters.sinse=30d"], "since"),
        (["dataset.columns.filters.language=tongue"], "cannot honour `language` in the task 't'"),
        (["dataset.columns.filters.since=tongue"], "In the task 't'.*neither a date"),
        (["dataset.columns.filters=tongue"], "not a mapping of filters"),
    ],
)
def test_what_cannot_be_honoured_is_refused_before_any_spend(mine, command, overrides, message):
    rows = [{"id": "t", "question": "A?", "answer": "50", "tongue": "de"}]
    with pytest.raises(Refusal, match=message):
        evalcore.run([*command(rows), *overrides])
    assert not mine.requests


def test_filters_are_read_as_a_spreadsheet_has_them(command):
    row = {
        "question": "A?",
        "answer": "50",
        "Filters Since": "4 Mar 2020",
        "FILTERS.INCLUDE DOMAINS": "b.org, a.com",
    }
    (cell,) = make_plan([*command([row]), "dataset.columns.filters=filters"]).cells
    assert cell.tasks[0].filters == {"include_domains": ["a.com", "b.org"], "since": "2020-03-04"}


def test_a_search_that_we_empty_is_no_outage(mine, command, cli):
    mine.hits = [LEAK]
    sweep = evalcore.run([*command(4), "filters.exclude_domains=leak.org"])
    assert [call["shown"] for call in calls("search")] == ["No results."] * 4
    assert sweep.summary[["score", "unscored", "empty_searches"]].to_numpy().tolist() == [[0, 0, 0]]
    assert cli("resume", "sweep", "redo=vendor_errors").code == 0
    assert not Store(Path("sweep")).replaced
    assert len(mine.requests) == 4


def test_a_probe_repeats_the_filters(mine, command):
    mine.sabotage = lambda request: Raw(500) if len(mine.requests) == 2 else None
    evalcore.run([*command(2), "filters.since=2020-01-01", "concurrency=1", "retries=0"])
    first, _, probe = mine.asked
    assert probe == first
    assert probe["after"] == "2020-01-01"


SOLVER = """
from evalcore import Filters, Solver

class Narrow(Solver):
    uses_model = False

    async def solve(self, episode):
        await episode.search("own", filters=Filters(include_domains="a.com leak.org", country="de"), count=99)
        await episode.search("one", count=1)
        await episode.search("lift", filters=Filters(include_domains="leak.org"))
        await episode.fetch("https://DATA.leak.org./answers")
        await episode.fetch("https://short.link/answers")
        await episode.answer("cite")
        return "50"
"""


def test_a_solver_narrows_the_filters_and_lifts_no_exclusion(mine, command):
    write("plugins/narrow.py", SOLVER)
    limits = ["budget.fetches=2", "budget.hits=3", "budget.show_dates=true"]
    evalcore.run([*command(), "solver=narrow", "filters.exclude_domains=leak.org", *limits])
    assert mine.asked == [
        {"query": "own", "count": 3, "sites": ["a.com"]},
        {"query": "one", "count": 1},
        {"query": "https://short.link/answers"},
        {"query": "cite"},
    ]
    own, one = calls("search")
    assert (own["unsent_filters"], one["unsent_filters"]) == (["country"], ["exclude_domains"])
    assert one["shown"] == "[1] \nURL: https://a.com/widgets\nPublished: 2020-03-14\nIt holds 50 items."
    every_call = [record for record in records() if record["record"] == "call"]
    assert "leak" not in json.dumps([(call["hits"], call["shown"]) for call in every_call])
    assert len(calls("tool")) == 2


def test_with_no_filter_a_search_is_what_it_was_in_the_release(mine, command):
    evalcore.run(command())
    (search,) = calls("search")
    assert search["digest"] == "d59777ec749a902e17e05df7"
    assert "2020" not in search["shown"]


def test_the_list_of_tasks_shows_how_their_filters_were_read(command, cli):
    row = {"question": "A?", "answer": "50", "filters": {"since": "4 Mar 2020"}}
    listed = cli("tasks", *command([row]), "dataset.columns.filters=filters").out
    assert '"filters": {"since": "2020-03-04"}' in listed
