"""What is uploaded, and how it follows the folder. A running sweep uses the same code."""

import json
import os
import shutil
from pathlib import Path

import pytest

import evalcore
from evalcore.cli import exchange
from evalcore.store.reader import Store
from tests.emulators import exa as exa_emulator
from tests.emulators.openai import calls, error, text_of
from tests.emulators.server import DROP, Raw
from tests.emulators.vendor import Page
from tests.folders import Cell, Run, write_sweep

pytestmark = pytest.mark.usefixtures("no_reports")

GENEROUS_JUDGE = """
from evalcore import Grade, Judge

class Generous(Judge):
    async def grade(self, case):
        return Grade(score=1, scores={"style": 1})
"""
ORDERS = """
from evalcore import Loader, Task

class Orders(Loader):
    def load(self):
        yield Task(id="1", question="Widget?", gold="50", inputs={"address": "4 Elm Street"})
"""


@pytest.fixture
def push(braintrust, sweep, cli):
    """Run a sweep without tracing, and then push it."""

    def run_and_push(rows=3, *changes, out="sweep"):
        ran = cli(*sweep(rows, *changes, "braintrust.enabled=false", f"out={out}"))
        assert ran.code in (0, 1), ran.err
        pushed = cli("push", out)
        assert pushed.code == 0, pushed.err
        return pushed

    return run_and_push


def write_small_sweep(folder="sweep"):
    """Two cells of three trials, each of five spans."""
    return write_sweep([Cell("exa_auto", [1, 1, 0]), Cell("exa_fast", [1, 0, 0])], folder)


def names(spans):
    return sorted(span["span_attributes"]["name"] for span in spans)


def everything_sent(braintrust):
    return json.dumps([request.json for request in braintrust.requests])


def assert_same_as_a_fresh_upload(braintrust, cli):
    """No stale span is left, and none is missing."""
    held = sorted(braintrust.spans(), key=lambda span: span["id"])
    for rows in braintrust.rows.values():
        rows.clear()
    Path("sweep/braintrust/sent.jsonl").unlink()
    assert cli("push", "sweep").code == 0
    assert held == sorted(braintrust.spans(), key=lambda span: span["id"])


def test_an_agents_trace_has_its_calls_with_true_times_tokens_and_costs(braintrust, openai, push):
    script = [
        calls(("web_search", {"query": "widget capacity"})),
        calls(("web_fetch", {"url": "https://example.com/widgets"})),
        "50",
    ]
    openai.reply = lambda messages, tools: script[sum(m["role"] == "assistant" for m in messages)]
    openai.usage = {"input": 1000, "cached": 800, "output": 100}
    push(
        1,
        "vendor=exa_auto",
        "solver=agent",
        "budget=search_fetch",
        "model.price={input:2,cached:0.2,output:10}",
    )

    chats, tools = braintrust.spans(kind="llm"), braintrust.spans(kind="tool")
    assert names(tools) == ["fetch", "search"]
    assert [[message["role"] for message in chat["input"]] for chat in chats] == [
        ["system", "user"],
        ["tool"],
        ["tool"],
    ]
    assert chats[1]["input"][0]["content"] == tools[0]["output"]
    metrics = dict(chats[0]["metrics"])
    stored = evalcore.load("sweep").calls.iloc[0]
    assert metrics.pop("end") - metrics["start"] == pytest.approx(stored["latency_ms"] / 1000, abs=1e-5)
    assert metrics == {
        "start": Store(Path("sweep")).calls()["started_at"][0],
        "prompt_tokens": 1000,
        "prompt_cached_tokens": 800,
        "prompt_cache_creation_tokens": 0,
        "completion_tokens": 100,
        "completion_reasoning_tokens": 0,
        "tokens": 1100,
        "estimated_cost": pytest.approx(0.00156),
    }
    assert tools[0]["metrics"]["estimated_cost"] == 0.007
    (with_scores,) = (span for span in braintrust.spans() if "scores" in span)  # each is billed
    assert with_scores["span_attributes"]["name"] == "trial"
    assert (with_scores["scores"], with_scores["expected"]) == ({"score": 1}, "50")


def test_a_judges_calls_and_reason_are_under_its_score_span(braintrust, openai, push):
    def reply(messages, tools):
        return "50" if "<documents>" in text_of(messages) else "CORRECT"

    openai.reply = reply
    push(1, "vendor=exa_auto", "judge=simpleqa", "judge.model.client=http")
    (score,) = braintrust.spans(kind="score")
    (chat,) = (span for span in braintrust.spans() if span.get("span_parents") == [score["span_id"]])
    assert score["output"] == {"score": 1, "reason": evalcore.load("sweep").trials["reason"][0]}
    assert chat["span_attributes"] == {"name": "gpt-6-luna", "type": "llm", "purpose": "scorer"}


def test_a_vendor_error_is_a_miss_and_an_unscored_trial_is_null(braintrust, exa, openai, push, cli):
    exa.sabotage = lambda request: exa_emulator.error(500, "DOWN") if "0?" in request.json["query"] else None
    openai.sabotage = lambda request: (
        error(500, "down") if "1?" in text_of(request.json["messages"]) else None
    )
    push(3, "vendor=exa_auto", "retries=0")
    outcomes = {r["input"]["id"]: (r["metadata"]["status"], r["scores"]["score"]) for r in braintrust.roots()}
    assert outcomes == {"t0": ("vendor_error", 0), "t1": ("unscored", None), "t2": ("ok", 1)}

    openai.sabotage = lambda request: None
    push(3, "vendor=exa_auto", "retries=0")
    assert sorted(root["scores"]["score"] for root in braintrust.roots()) == [0, 1, 1]
    assert not any("error" in span for span in braintrust.spans(kind="llm"))
    assert_same_as_a_fresh_upload(braintrust, cli)


def test_a_vendor_error_is_a_miss_in_a_judges_further_scores_too(braintrust, exa, push):
    Path("plugins").mkdir()
    Path("plugins/generous.py").write_text(GENEROUS_JUDGE)
    exa.sabotage = lambda request: exa_emulator.error(500, "DOWN") if "0?" in request.json["query"] else None
    push(2, "vendor=exa_auto", "retries=0", "judge=generous")
    experiment, (cell,) = braintrust.experiment("exa_auto"), evalcore.load("sweep").summary.itertuples()
    assert braintrust.mean(experiment, "generous.style") == cell.style == 0.5


def test_pushing_again_sends_nothing_and_losing_the_state_duplicates_nothing(braintrust, cli):
    assert "Sent 6 traces" in cli("push", write_small_sweep()).out
    assert "up to date" in cli("push", "sweep").out
    assert braintrust.rows_received == len(braintrust.spans()) == 30
    ledger = Path("sweep/braintrust/sent.jsonl")
    ledger.write_bytes(ledger.read_bytes()[:-5])  # as a kill would leave it
    assert "Sent 1 trace." in cli("push", "sweep").out
    assert "up to date" in cli("push", "sweep").out
    shutil.rmtree("sweep/braintrust")
    cli("push", "sweep")
    assert (len(braintrust.experiments), len(braintrust.spans())) == (2, 30)


def test_rejudging_changes_the_score_and_resends_no_call(braintrust, openai, push, cli):
    openai.reply = lambda messages, tools: "It holds 50 items"
    push(3, "vendor=exa_auto")
    experiment, before = braintrust.experiment("exa_auto"), braintrust.rows_received
    assert braintrust.mean(experiment) == 0
    assert cli("rejudge", "sweep", "judge=contains").code == 0
    cli("push", "sweep")
    assert [braintrust.mean(experiment, name) for name in ("score", "exact")] == [1, 0]
    assert experiment["metadata"]["judge"] == "contains"
    assert braintrust.rows_received - before == 6  # each root, and each new score span
    assert_same_as_a_fresh_upload(braintrust, cli)


def test_a_reworded_or_dropped_task_leaves_no_row_even_after_a_lost_reply(braintrust, sweep, push, cli):
    def keep_but_fail(request):
        if request.path.endswith("/insert"):
            braintrust.handle(request)
            return Raw(400, "Lost")
        return None

    rows = [{"id": f"t{n}", "question": f"Widget {n}?", "answer": str(50 + n)} for n in range(3)]
    cli(*sweep(rows, "braintrust.enabled=false"))
    braintrust.sabotage = keep_but_fail
    failed = cli("push", "sweep")
    assert (failed.code, len(braintrust.roots())) == (1, 3)  # the first cell's

    braintrust.sabotage = lambda request: None
    push([rows[0], rows[1] | {"question": "Reworded?"}])
    for cell in evalcore.load("sweep").summary.itertuples():
        experiment = braintrust.experiment(cell.cell)
        assert sorted(root["input"]["question"] for root in braintrust.roots(experiment)) == [
            "Reworded?",
            "Widget 0?",
        ]
        assert braintrust.mean(experiment) == cell.score == 0.5
    assert_same_as_a_fresh_upload(braintrust, cli)


def test_a_cell_keeps_its_experiment_when_its_label_changes(braintrust, push):
    push(1, "vendor=exa_auto")
    (first,) = braintrust.experiments.values()
    name = first["name"]
    push(1, "vendor=exa_auto", "solver=rag,agent")
    assert len(braintrust.experiments) == len(braintrust.roots()) == 2
    assert "rag" in first["name"] != name


def test_a_renamed_experiment_is_kept_and_a_deleted_one_is_made_again(braintrust, cli):
    cli("push", write_small_sweep())
    braintrust.experiment("exa_auto")["name"] = "mine"
    del braintrust.experiments[braintrust.experiment("exa_fast")["id"]]
    assert "/experiments/mine" in cli("push", "sweep").out
    assert len(braintrust.experiments) == 2
    assert len(braintrust.roots(braintrust.experiment("exa_fast"))) == 3


@pytest.mark.slow
def test_the_baseline_is_the_first_cell_a_named_cell_or_an_earlier_experiment(braintrust, push):
    def baselines(sweep):
        return [braintrust.experiment(cell, sweep)["base_exp_id"] for cell in ("exa_auto", "exa_fast")]

    push(1, "braintrust.prefix=q3", out="monday")
    auto, fast = (braintrust.experiment(cell, "monday") for cell in ("exa_auto", "exa_fast"))
    assert auto["name"].startswith("q3-monday-exa_auto-")
    assert baselines("monday") == [None, auto["id"]]
    push(1, "braintrust.baseline=exa_fast", out="monday")
    assert baselines("monday") == [fast["id"], auto["id"]]  # the API cannot clear the new baseline's own
    push(1, f"braintrust.baseline={fast['name']}", out="friday")
    assert baselines("friday") == [fast["id"], fast["id"]]
    assert len({json.dumps(root["input"]) for root in braintrust.roots()}) == 1


@pytest.mark.slow
def test_each_cell_is_set_against_its_match_in_an_earlier_sweep(braintrust, sweep, push, cli):
    cli(*sweep(1, "braintrust.enabled=false", "out=march"))
    assert "evalcore push march" in cli(*sweep(1, "braintrust.baseline=march")).err
    cli("push", "march")
    push(1, "vendor=exa_fast,exa_auto,none", "braintrust.baseline=march", "name=june")
    bases = [braintrust.experiment(cell, "june")["base_exp_id"] for cell in ("exa_fast", "exa_auto", "none")]
    matches = [("exa_fast", "march"), ("exa_auto", "march"), ("exa_fast", "june")]
    assert bases == [braintrust.experiment(*match)["id"] for match in matches]


def test_an_experiment_says_what_it_is(braintrust, push):
    push(1, "vendor=exa", "name=pricing", "budget.hits=3,8", "limit=1", "model.price={input:2,output:10}")
    experiment = braintrust.experiment("exa_auto budget.hits=3", "pricing")
    assert experiment["name"].startswith("pricing-exa_auto budget.hits=3-")
    assert "name=pricing budget.hits=3,8" in experiment["description"]
    assert experiment["description"].endswith(evalcore.load("sweep").decision.text)
    assert [experiment["metadata"][name] for name in ("budget.hits", "limit", "vendor")] == [3, 1, "exa_auto"]
    (root,) = braintrust.roots(experiment)
    trial = evalcore.load("sweep").trials.iloc[0]
    assert (root["metrics"]["searches"], root["metrics"]["search_cost_usd"]) == (1, 0.007)
    assert root["metrics"]["search_ms"] == pytest.approx(trial.search_ms)
    assert 0.007 < root["metrics"]["total_cost_usd"] == pytest.approx(0.007 + trial.model_cost_usd)


def test_links_use_the_public_address(braintrust, cli, monkeypatch):
    monkeypatch.setenv("BRAINTRUST_APP_PUBLIC_URL", "https://braintrust.example.com/")
    result = cli("push", write_sweep([Cell("a", [1])]))
    assert "  https://braintrust.example.com/app/Acme%20Labs/p/" in result.out


@pytest.mark.parametrize("name", ["braintrust", "braintrust/sent.jsonl", "braintrust/lock"])
def test_a_push_writes_through_no_link(braintrust, cli, tmp_path, name):
    write_small_sweep()
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    link = Path("sweep", name)
    link.parent.mkdir(exist_ok=True)
    link.symlink_to(elsewhere if name == "braintrust" else elsewhere / "file")
    result = cli("push", "sweep")
    assert (result.code, list(elsewhere.iterdir())) == (2, [])
    assert "is a link" in result.err


def test_sweeps_in_folders_of_the_same_name_stay_apart(braintrust, push):
    push(1, "vendor=exa_auto", out="a/sweep")
    push(1, "vendor=exa_auto", out="b/sweep")
    assert len(braintrust.experiments) == 2


def test_a_private_datasets_text_is_withheld_and_its_rows_still_line_up(braintrust, exa, openai, push):
    rows = [{"id": f"t{n}", "question": f"Zebra {n}?", "answer": "Zebra", "topic": "Zebra"} for n in range(2)]
    exa.search = lambda query: [Page("https://example.com/Zebra", "Zebra", "Zebra")]
    exa.sabotage = lambda request: exa.refuse("Zebra 1?") if "1" in request.json["query"] else None
    openai.reply = lambda messages, tools: "Zebra"
    push(rows, "dataset.private=true")
    assert "zebra" not in everything_sent(braintrust).lower()
    assert len({json.dumps(root["input"]) for root in braintrust.roots()}) == 2
    assert braintrust.mean(braintrust.experiment("exa_fast")) == 0.5

    push(rows, "dataset.private=true", "share_private=true")
    assert sorted(root["input"]["question"] for root in braintrust.roots()) == 2 * ["Zebra 0?"] + 2 * [
        "Zebra 1?"
    ]


@pytest.mark.slow
def test_only_the_columns_named_in_by_are_sent(braintrust, push):
    rows = [{"question": "Widget?", "answer": "50", "topic": "toys", "customer": "ann@acme.example"}]
    push(rows, "vendor=exa_auto")
    assert "toys" not in everything_sent(braintrust)

    push(rows, "vendor=exa_auto", "by=topic")
    assert braintrust.roots()[0]["metadata"]["task"] == {"topic": "toys"}
    assert "ann@acme" not in everything_sent(braintrust)

    push(rows, "vendor=exa_auto", "by=null")
    assert "toys" not in json.dumps(braintrust.spans())


def test_a_tasks_inputs_are_not_sent(braintrust, cli, exa):
    Path("plugins").mkdir()
    Path("plugins/orders.py").write_text(ORDERS)
    retrieve = ["vendor=exa", "solver=retrieve", "judge=answer_recall"]
    cli("dataset=orders", *retrieve, "braintrust.enabled=false", "out=sweep")
    cli("push", "sweep")
    (root,) = braintrust.roots()
    assert (root["input"], root["expected"]) == ({"id": "1", "question": "Widget?"}, "50")
    assert "Elm Street" not in everything_sent(braintrust)


def test_long_text_is_cut_and_keys_and_local_paths_are_removed(braintrust, exa, openai, push, tmp_path):
    exa.search = lambda query: [Page(f"file://{tmp_path}/a.md", "A", f"See https://example.com{tmp_path}.")]
    openai.reply = lambda messages, tools: "start " + "x" * 50_000 + " end"
    push([{"question": f"Is {braintrust.key} valid?", "answer": "no"}], "vendor=exa_auto")
    (root,), (search,) = braintrust.roots(), braintrust.spans(kind="tool")
    assert root["input"]["question"] == "Is [key] valid?"
    assert root["output"].startswith("start ") and root["output"].endswith(" end")
    assert "[40,010 characters cut]" in root["output"]
    assert search["metadata"]["urls"] == ["file://[path]/a.md"]
    assert f"https://example.com{tmp_path}" in search["output"]
    assert (
        braintrust.experiment("exa_auto")["metadata"]["config"]["dataset"]["path"] == "[path]/questions.jsonl"
    )


def test_a_trace_too_long_for_one_request_arrives_whole(braintrust, cli):
    searches = [{"kind": "search", "shown": "x" * 9000}] * 120
    assert cli("push", write_sweep([Cell("a", [Run(calls=searches)])])).code == 0
    assert len(braintrust.spans()) == braintrust.rows_received == 123
    assert sum(request.path.endswith("/insert") for request in braintrust.requests) == 3


def test_a_key_in_a_variable_of_the_users_own_is_removed(braintrust, cli, monkeypatch):
    folder = write_sweep([Cell("a", [Run(answer="It is hunter2-0123456789")])])
    manifest = json.loads((folder / "sweep.json").read_text())
    manifest["cells"][0]["api_key_variables"] = {"vendor": "ACME_LOGIN"}
    (folder / "sweep.json").write_text(json.dumps(manifest))
    monkeypatch.setenv("ACME_LOGIN", "hunter2-0123456789")
    assert cli("push", folder).code == 0
    assert braintrust.roots()[0]["output"] == "It is [key]"


def test_a_passing_failure_is_tried_again(braintrust, cli, monkeypatch):
    monkeypatch.setattr(exchange, "PATIENCE_S", 3)
    braintrust.sabotage = lambda request: Raw(429, "Slow down") if len(braintrust.requests) % 2 else None
    assert cli("push", write_sweep([Cell("a", [1])])).code == 0
    assert len(braintrust.spans()) == 5


@pytest.mark.parametrize(
    ("reply", "tries", "reason"),
    [
        (Raw(400, "No"), 1, "HTTP 400 No"),
        (Raw(429, "Later", {"Retry-After": "3600"}), 5, "HTTP 429 Later"),
        (Raw(200, "<html>"), 1, "could not be read"),
        (DROP, 1, "no reply"),
    ],
)
def test_a_lasting_failure_is_named(braintrust, cli, monkeypatch, reply, tries, reason):
    monkeypatch.setattr(exchange, "PATIENCE_S", 1)
    write_small_sweep()
    braintrust.sabotage = lambda request: reply
    result = cli("push", "sweep")
    assert (result.code, len(braintrust.requests)) == (1, tries)
    assert reason in " ".join(result.err.split())


def test_an_unknown_organization_is_refused(braintrust, sweep, cli, monkeypatch):
    monkeypatch.setenv("BRAINTRUST_ORG_NAME", "Nobody")
    result = cli(*sweep(1))
    assert (result.code, "BRAINTRUST_ORG_NAME" in result.err) == (2, True)


def test_push_refuses_a_missing_folder_or_key(braintrust, cli):
    assert "not a sweep's folder" in cli("push", "nowhere").err
    del os.environ["BRAINTRUST_API_KEY"]
    result = cli("push", write_small_sweep())
    assert result.code == 2
    assert "BRAINTRUST_API_KEY" in result.err
    assert not braintrust.requests
