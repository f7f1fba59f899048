"""`export --format evidence`, on sweeps that ran against the emulators."""

import csv
import io
import json
import shlex
import shutil
import sys
import tracemalloc
from collections import Counter
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest

import evalcore
from evalcore.report.evidence import Evidence
from evalcore.report.transcript import CAUSE_HEADINGS
from evalcore.store.manifest import JudgeEntry
from tests.emulators.brave import Brave
from tests.emulators.mcp_servers import ExaMcp, said
from tests.emulators.openai import calls, text_of
from tests.emulators.server import Raw
from tests.emulators.tavily import Tavily
from tests.emulators.vendor import PAGES, Page
from tests.folders import Cell, Run, load, write_sweep
from tests.scenarios import QUICK, number
from tests.store.write_fixture import FORMATS

pytestmark = pytest.mark.usefixtures("no_reports")

RETRIEVE = ["solver=retrieve", "judge=answer_recall", "max_lag_ms=null"]
OFF_TOPIC = [Page("https://example.com/other", "Other", "Nothing of use.")]
TELLING_JUDGE = """
from evalcore import Grade, Judge

class Telling(Judge):
    async def grade(self, case):
        gold = f"{case.task.gold} at {case.task.urls}"
        return Grade(score=0, reason=f"It should be {gold}.", details={"gold": gold})
"""


class Sent:
    """A zip as its vendor would read it."""

    def __init__(self, name):
        with ZipFile(f"sweep/export/{name}.zip") as archive:
            self.members = {member: archive.read(member).decode("utf-8-sig") for member in archive.namelist()}
        self.summary = self.members["summary.md"]
        self.tries = list(csv.DictReader(io.StringIO(self.members["failed_tries.csv"])))
        self.losses = list(csv.DictReader(io.StringIO(self.members["lost_trials.csv"])))
        self.trials = [json.loads(text) for name, text in self.members.items() if name.startswith("trials/")]

    def trial(self, task, setup=1):
        """`task` is the number in the question."""
        return json.loads(self.members[f"trials/setup{setup}-task{task + 1:05}-repeat1.json"])

    def figures(self, setup=1):
        rows = [line.strip("|").split("|") for line in self.summary.splitlines() if line.startswith("|")]
        return {row[0].strip(): row[setup].strip() for row in rows if row[0].strip() not in ("", "---")}

    def holds(self, *texts):
        everything = "\n".join([*self.members, *self.members.values()]).lower()
        return [text for text in texts if str(text).lower() in everything]


@pytest.fixture
def export(cli):
    def run():
        result = cli("export", "sweep", "--format", "evidence")
        assert result.code == 0, result.err
        return result

    return run


def make_trouble(exa):
    """Task 1 fails once, 2 always fails, 3 finds the wrong page, and 4 finds nothing."""
    tries = Counter()

    def sabotage(request):
        task = number(request)
        tries[task] += 1
        if task == 2 or (task, tries[task]) == (1, 1):
            error = f"Cannot search for {request.json['query']} with {exa.key}"
            return Raw(503, {"requestId": f"id-{task}-{tries[task]}", "error": error})
        return None

    exa.sabotage = sabotage
    exa.search = lambda query: {"3?": OFF_TOPIC, "4?": []}.get(query[-2:], PAGES)


def test_each_vendor_gets_its_own_failures_and_nothing_else(exa, openai, serve, questions, cli, export):
    tavily, brave = serve(Tavily()), serve(Brave())
    make_trouble(exa)
    tavily.search = lambda query: [Page("https://rival.example/", "Rival", "It holds 50.")]
    brave.sabotage = lambda request: Raw(401, "Token unknown")
    openai.reply = lambda messages, tools: "50" if "50" in text_of(messages) else "No idea"
    cli("-m", "vendor=exa,tavily,brave_web,none", "solver=rag", "retries=1", *QUICK, *questions(6))

    names = [Path(line).name for line in export().out.split()]

    assert names == ["exa_auto.zip", "tavily_fast.zip", "brave_web.zip"]
    ours = [exa.key, tavily.key, brave.key, openai.key, openai.url, Path.cwd(), "questions.jsonl", "gpt-"]
    to_exa, to_tavily, to_brave = Sent("exa_auto"), Sent("tavily_fast"), Sent("brave_web")
    assert not to_exa.holds(*ours, "tavily", "brave", "rival", "rank", tavily.url, brave.url)
    assert not to_tavily.holds(*ours, "exa_", "brave", "id-2", exa.url)
    assert not to_brave.holds(*ours, "exa_", "tavily", "rival", "id-2")

    assert sorted(row["request_id"] for row in to_exa.tries) == ["id-1-1", "id-2-1", "id-2-2"]
    assert {(row["status"], row["file"] in to_exa.members) for row in to_exa.tries} == {("503", True)}
    recovered = to_exa.trial(1)
    assert "question" not in recovered
    assert [each["status"] for each in recovered["calls"][0]["tries"]] == [503, 200]
    assert "widget 1? with [key]" in recovered["calls"][0]["tries"][0]["error"]
    lost = to_exa.trial(3)
    (call,) = lost["calls"]
    received = next(request.json for request in exa.requests if number(request) == 3)
    assert call["sent"] == [{"method": "POST", "url": f"{exa.url}/search", "body": received}]
    assert json.loads(call["raw_reply"])["results"][0]["title"] == "Other"
    assert any(call["shown_to_model"] in text_of(request.json["messages"]) for request in openai.requests)
    assert (lost["question"], call["deadline_s"]) == ("How many items fit widget 3?", 45)
    assert [(row["task"], row["cause"]) for row in to_exa.losses] == [
        ("3", "vendor_error"),
        ("4", "never_retrieved"),
        ("5", "never_retrieved"),
    ]

    assert "No call failed. No trial was lost." in to_tavily.summary
    assert to_tavily.trials == to_tavily.tries == to_tavily.losses == []
    assert "No trial was lost" not in to_brave.summary
    assert to_brave.figures()["Score"] == "unknown"
    assert {row["status"] for row in to_brave.tries} == {"401"}

    sweep = evalcore.load("sweep")
    for name in ("exa_auto", "tavily_fast"):
        assert_figures_are_the_frames(Sent(name), 1, sweep, name)


def assert_figures_are_the_frames(sent, setup, sweep, cell):
    row = sweep.summary.set_index("cell").loc[cell]
    made = sweep.calls.query("cell == @cell and account == 'search'")
    trials = sweep.trials.query("cell == @cell")
    lost = trials.query("score < 1")
    figures = sent.figures(setup)
    for name, column in [("Median", "search_ms_p50"), ("95th percentile", "search_ms_p95")]:
        assert float(figures.pop(f"{name} latency, ms").replace(",", "")) == pytest.approx(
            row[column], abs=0.5
        )
    assert figures.pop("Score") == f"{row['score']:.1%}"
    counts = {name.rpartition("(")[2].rstrip(")"): int(text) for name, text in figures.items()}
    expected = {
        "Calls": len(made),
        "Failed": row["failed_calls"],
        "Worked after a failed try": len(made.query("fault.isna() and retries > 0")),
        "Failed tries in all": row["failed_calls"] + row["retries"],
        "Searches that found nothing": len(made.query("kind == 'search' and fault.isna() and hits == 0")),
        "Reused replies": made["original_started_at"].count(),
        "Trials": len(trials),
        "Not scored": row["unscored"],
        "Lost": len(lost),
        **made["fault"].value_counts(),
        **lost["cause"].map(CAUSE_HEADINGS).value_counts(),
    }
    assert Counter(counts) == Counter(expected)
    assert sum(f"setup{setup}-" in each["file"] for each in sent.tries) == expected["Failed tries in all"]


def test_a_private_datasets_text_stays_out(exa, openai, serve, questions, cli, export):
    brave = serve(Brave())  # its query is in the address
    make_trouble(exa)
    openai.reply = lambda messages, tools: "zebra" if "NOT_ATTEMPTED" not in str(messages) else "INCORRECT"
    rows = [{"id": f"acme{n}", "question": f"Who bought widget {n}?", "answer": "Quagga"} for n in range(5)]
    private = ["dataset.private=true", "share_private=true", "retries=1"]
    cli("-m", "vendor=exa,brave_web", "solver=rag", *QUICK, *private, *questions(rows))

    assert "whatever share_private says" in " ".join(export().err.split())

    for sent in (Sent("exa_auto"), Sent("brave_web")):
        assert len(sent.losses) == 5
        assert not sent.holds("bought", "widget", "quagga", "zebra", "acme", "example.com", "Cannot search")
    assert Sent("brave_web").trial(0)["calls"][0]["sent"][0]["url"] == f"{brave.url}/[private]"
    first, second = Sent("exa_auto").trial(2)["calls"][0]["tries"]
    assert (first["status"], first["request_id"], second["request_id"]) == (503, "id-2-1", "id-2-2")
    assert pd.Timestamp(first["sent_at"]) < pd.Timestamp(second["sent_at"]) < pd.Timestamp.now("UTC")


def test_the_gold_stays_out_with_the_answers_and_reasons_that_quote_it(exa, openai, questions, cli, export):
    Path("plugins").mkdir()
    Path("plugins/telling.py").write_text(TELLING_JUDGE)
    exa.search = lambda query: OFF_TOPIC
    openai.reply = lambda messages, tools: "Perhaps a quagga"
    rows = [{"question": "Who bought it?", "answer": "Quagga", "urls": ["https://okapi.example/"]}]
    cli("vendor=exa", "solver=rag", "model.client=http", "judge=telling", *questions(rows))
    assert "Quagga" in evalcore.load("sweep").trials["reason"][0]

    export()

    sent = Sent("exa_auto")
    assert [row["question"] for row in sent.losses] == ["Who bought it?"]
    assert not sent.holds("quagga", "okapi")


def test_a_loss_whose_hits_held_the_gold_is_counted_but_not_listed(export):
    lost = [Run(0, cause=cause) for cause in ("never_retrieved", "misread", "cut_by_budget")]
    write_sweep([Cell("a", [*lost, Run(0.5)])])

    export()

    sent = Sent("a")
    assert [trial["task"] for trial in sent.trials] == [1]
    assert ([row["task"] for row in sent.losses], sent.figures()["Lost"]) == (["1"], "4")


def test_a_failure_stays_after_its_trial_is_redone(exa, questions, cli, export):
    make_trouble(exa)
    cli("vendor=exa", "retries=0", *RETRIEVE, *questions(5))
    exa.sabotage = lambda request: None
    exa.search = lambda query: PAGES
    cli("resume", "sweep", "redo=vendor_errors")

    export()

    sent = Sent("exa_auto")
    assert [row["task"] for row in sent.losses] == ["4"]
    for task, fault in [(2, "vendor"), (4, None)]:
        (call,) = sent.trial(task)["calls"]
        assert (call["fault"], call["hits"], call["in_final_attempt"]) == (fault, 0, False)
    assert_figures_are_the_frames(sent, 1, evalcore.load("sweep"), "exa_auto")


def test_an_outage_of_empty_searches_is_listed(exa, questions, cli, export):
    exa.search = lambda query: PAGES if len(exa.requests) <= 2 else []
    cli("vendor=exa", "concurrency=1", *RETRIEVE, *questions(4))

    export()

    sent = Sent("exa_auto")
    assert {(row["status"], row["fault"], row["request_id"]) for row in sent.tries} == {
        ("200", "empty", "r1")
    }
    figures = sent.figures()
    assert (
        figures["Empty reply, taken for an outage (empty)"] == figures["Not scored"] == str(len(sent.trials))
    )
    assert sent.losses == []


def test_a_failed_fetch_is_listed_though_the_task_was_won(exa, openai, questions, cli, export):
    fetch = calls(("web_fetch", {"url": "https://example.com/gone"}))
    openai.reply = lambda messages, tools: "50" if messages[-1]["role"] == "tool" else fetch
    cli("vendor=exa", "solver=agent", "budget=search_fetch", *QUICK, *questions(1))

    export()

    (call,) = Sent("exa_auto").trial(0)["calls"]
    assert (call["kind"], call["fault"]) == ("fetch", "page")
    assert call["sent"][0]["body"]["urls"] == ["https://example.com/gone"]


def test_cells_of_one_vendor_share_a_zip_and_a_reused_search_has_its_first_time(exa, questions, cli, export):
    make_trouble(exa)
    cli("-m", "vendor=exa", "budget.hit_chars=500,5", "reuse=true", "retries=1", *RETRIEVE, *questions(4))

    told = " ".join(export().err.split())

    assert "exa_auto.zip, setup 2: exa_auto budget.hit_chars=5" in told
    sent = Sent("exa_auto")
    first, second = (sent.trial(3, setup)["calls"][0] for setup in (1, 2))
    assert {first["reused"], second["reused"]} == {False, True}
    assert first["sent_at"] == second["sent_at"] == second["tries"][0]["sent_at"]
    assert first["shown_to_model"] != second["shown_to_model"]
    sweep = evalcore.load("sweep")
    for setup, cell in enumerate(sweep.summary["cell"], 1):
        assert_figures_are_the_frames(sent, setup, sweep, cell)


def test_one_preset_at_two_addresses_is_two_vendors(exa, serve, questions, cli, export):
    other = serve(type(exa)())
    exa.search = other.search = lambda query: OFF_TOPIC
    cli("-m", "vendor=exa", f"vendor.base_url='{exa.url}','{other.url}'", *RETRIEVE, *questions(1))

    export()

    assert Sent("exa_auto").holds(exa.url, other.url) == [exa.url]
    assert Sent("exa_auto-2").holds(exa.url, other.url) == [other.url]


def edit_first_cell(change):
    manifest = json.loads(Path("sweep/sweep.json").read_text())
    change(manifest["cells"][0])
    Path("sweep/sweep.json").write_text(json.dumps(manifest))


def test_a_key_that_reached_the_records_stays_out(export, monkeypatch):
    sent = [{"method": "GET", "url": "https://api.example.com/?t=typed%2Bby-hand-42"}]
    raw = "Unknown: typed+by-hand-42, set-only-later-42"
    write_sweep([Cell("a", [Run(0, calls=[{"kind": "search", "sent": sent, "raw": raw}])])])
    edit_first_cell(lambda cell: cell["config"]["vendor"].update(token="typed+by-hand-42"))
    monkeypatch.setenv("ACME_API_KEY", "set-only-later-42")

    export()

    (call,) = Sent("a").trial(0)["calls"]
    assert call["sent"][0]["url"] == "https://api.example.com/?t=[key]"
    assert call["raw_reply"] == "Unknown: [key], [key]"


@pytest.mark.parametrize("judges", [("preference",), ("preference", "exact")])
def test_a_judge_of_pairs_is_passed_over(judges, export, monkeypatch):
    monkeypatch.setattr(JudgeEntry, "scoring_key", property(lambda judge: judge.key))  # as folders.py has it
    runs = [Run(0, answer="The other is better", others={"exact": 1}), Run(1, others={"exact": 0})]
    write_sweep([Cell("a", runs, judges=judges)])
    edit_first_cell(lambda cell: cell["judges"][0].update(pairing={"cells": ["a", "b"], "key": "k"}))

    export()

    sent = Sent("a")
    assert not sent.holds("better", "preference")
    expected = ("50.0%", ["2"]) if "exact" in judges else ("not given", [])
    assert (sent.figures()["Score"], [row["task"] for row in sent.losses]) == expected


@pytest.mark.slow
def test_an_mcp_servers_command_stays_out(serve, questions, cli, export):
    server = serve(ExaMcp())
    script = server.command()[2]
    server.result = lambda arguments: said(f"Error (500) at {script}:12", error=True)
    cli("vendor=mcp_exa", f"vendor.command='{shlex.join(server.command())}'", *RETRIEVE, *questions(1))

    export()

    sent = Sent("mcp_exa")
    (call,) = sent.trial(0)["calls"]
    assert (call["sent"][0]["url"], call["sent"][0]["body"]["name"]) == ("stdio", "web_search_exa")
    assert "at [path]:12" in call["raw_reply"]
    assert not sent.holds(server.key, sys.executable, Path(script).parent, "mcp_stdio")


@pytest.mark.slow
def test_the_users_own_agent_stays_out(exa, openai, questions, cli, export):
    prelude = Path(__file__).parents[2] / "gateway" / "agents" / "prelude.py"
    code = "search('their query'); chat('Our prompt'); print('Our log', file=sys.stderr); print(os.getcwd())"
    exa.search = lambda query: OFF_TOPIC
    Path("our_agent.py").write_text(prelude.read_text() + code)
    run = f"solver.run={shlex.quote(sys.executable)} -S our_agent.py"
    cli("vendor=exa", "judge=exact", "solver=command", run, *questions(1))

    export()

    sent = Sent("exa_auto")
    assert [call["asked_for"]["query"] for call in sent.trial(0)["calls"]] == ["their query"]
    assert not sent.holds("Our prompt", "Our log", "our_agent", Path.cwd())


def test_an_error_written_on_this_machine_loses_its_paths(export):
    error = "cannot open /srv/ann/index.db or C:\\Users\\Ann\\x for https://api.example.com/v1/search"
    write_sweep([Cell("a", [Run(0, calls=[{"kind": "search", "fault": "plugin", "error": error}])])])

    export()

    assert Sent("a").tries[0]["error"] == "cannot open [path] or [path] for https://api.example.com/v1/search"


def test_a_format_1_folder_says_what_it_did_not_keep(export):
    shutil.copytree(FORMATS / "1", "sweep")

    sent = Sent(Path(export().out.split()[0]).stem)

    assert "did not keep the request as sent" in sent.summary
    assert any(call["raw_reply"] for trial in sent.trials for call in trial["calls"])
    sweep = evalcore.load("sweep")
    assert sent.figures()["Score"] == f"{sweep.summary['score'][0]:.1%}"


def test_hostile_names_stay_names(export):
    names = ["../../up", "UP", "CON", "<b>[x](http://y)\n# z", "///", "long" * 99]
    write_sweep([Cell(name, [Run(0, answer="=1+1")]) for name in names])

    export()

    stems = {"up", "UP-2", "vendor_CON", "b_x_http_y_z", "vendor", "long" * 15}
    assert {path.name for path in Path("sweep/export").iterdir()} == {f"{stem}.zip" for stem in stems}
    heading = Sent("b_x_http_y_z").summary.splitlines()[0]
    assert heading == r"# Test results for &lt;b&gt;\[x\](http\://y) # z"


def test_it_is_written_only_when_named_and_never_for_the_baseline(cli):
    write_sweep([Cell("a", [0])])
    write_sweep([Cell("none", [0])], "closed_book")

    assert ".zip" not in cli("export", "sweep").out
    result = cli("export", "closed_book", "--format", "evidence")
    assert (result.code, "no vendor" in " ".join(result.err.split())) == (2, True)


def test_replies_are_never_all_in_memory(tmp_path):
    runs = [Run(0, calls=[{"kind": "search", "raw": f"{n} " + "x" * 200_000}]) for n in range(60)]
    sweep = load(Cell("a", runs))
    Evidence().export(evalcore.load(write_sweep([Cell("a", [0])], "warm_up")), tmp_path)

    tracemalloc.start()
    Evidence().export(sweep, tmp_path / "sweep" / "export")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert len(Sent("a").trials) == 60
    assert peak < 60 * 200_000 / 3
