"""Tracing while a sweep runs, and what happens when Braintrust is in trouble."""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest
from filelock import FileLock

from evalcore.settings import Settings
from evalcore.tracing import live
from tests.emulators.openai import text_of
from tests.emulators.server import Raw

pytestmark = pytest.mark.slow

HANG = Raw(200, {}, delay_s=600)
posix = pytest.mark.skipif(os.name != "posix", reason="needs process groups")


def summary():
    with Path("sweep/summary.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_sweep_becomes_an_experiment_for_each_cell(braintrust, exa, openai, sweep, cli, tmp_path):
    def slow_first_task(request):
        if request.json["query"].endswith(" 0?"):
            return Raw(200, exa.handle(request), delay_s=0.1)
        return None

    exa.sabotage = slow_first_task
    openai.reply = lambda messages, tools: "7" if len(openai.requests) % 3 == 0 else "50"
    result = cli(*sweep(20, "repeats=3", "braintrust.project=search", "braintrust.tags=[nightly]"))

    assert result.code == 0
    assert "Tracing to Braintrust" in result.err
    assert list(braintrust.projects) == ["search"]
    assert len(braintrust.experiments) == 2
    for cell in summary():
        experiment = braintrust.experiment(cell["cell"])
        assert experiment["tags"] == ["nightly"]
        assert json.loads(Path("sweep/decision.json").read_bytes())["text"] in experiment["description"]
        assert braintrust.mean(experiment) == pytest.approx(float(cell["score"]))
        assert 0 < braintrust.mean(experiment) < 1
        inputs = Counter(
            (root["input"]["id"], root["input"]["question"]) for root in braintrust.roots(experiment)
        )
        assert inputs == {(f"t{n}", f"How many items fit widget {n}?"): 3 for n in range(20)}
        url = f"{braintrust.url}/app/Acme%20Labs/p/search/experiments/{experiment['name']}"
        assert url in result.out
        assert url in Path("sweep/report.html").read_text(encoding="utf-8")

    for root in braintrust.roots():
        spans = [span for span in braintrust.spans() if span["root_span_id"] == root["root_span_id"]]
        trace = {span["span_attributes"]["type"]: span for span in spans}
        assert len(spans) == len(trace) == 5
        for child, parent in {"task": "eval", "score": "eval", "tool": "task", "llm": "task"}.items():
            assert trace[child]["span_parents"] == [trace[parent]["span_id"]]
        assert trace["tool"]["input"]["query"] == root["input"]["question"]
        assert root["input"]["question"] in text_of(trace["llm"]["input"])
        assert trace["llm"]["output"]["content"] == root["output"]

    sent = json.dumps([request.json for request in braintrust.requests])
    for secret in (braintrust.key, exa.key, openai.key, str(tmp_path), str(Path(__file__).parents[2])):
        assert secret not in sent


def test_a_bad_key_is_refused_before_any_spend(braintrust, exa, sweep, cli):
    os.environ["BRAINTRUST_API_KEY"] = "sk-wrong-0123456789"
    result = cli(*sweep())
    assert result.code == 2
    assert "BRAINTRUST_API_KEY" in result.err
    assert not exa.requests
    assert not Path("sweep").exists()


def test_an_unknown_baseline_is_refused_before_any_spend(braintrust, exa, sweep, cli):
    result = cli(*sweep(3, "braintrust.baseline=exa_fsat"))
    assert result.code == 2
    assert "exa_fast" in result.err
    assert not exa.requests
    assert not braintrust.projects


def test_tracing_can_be_turned_off(braintrust, sweep, cli):
    assert cli(*sweep(3, "braintrust.enabled=false")).code == 0
    assert not braintrust.requests


def test_without_a_key_the_sdk_is_never_imported(braintrust, sweep):
    del os.environ["BRAINTRUST_API_KEY"]
    script = "import sys, evalcore.cli as c; sys.exit(c.main(sys.argv[1:]) or 'braintrust' in sys.modules)"
    subprocess.run([sys.executable, "-c", script, *sweep(1)], check=True, capture_output=True)
    assert not braintrust.requests
    assert not Path("sweep/braintrust").exists()


@pytest.mark.parametrize(("path", "reply"), [("", HANG), ("/insert", HANG), ("/insert", Raw(500, "Oops"))])
def test_an_outage_costs_one_warning_and_a_push_makes_it_good(
    braintrust, sweep, cli, monkeypatch, path, reply
):
    monkeypatch.setattr(live, "PATIENCE_S", 0.5)
    braintrust.sabotage = lambda request: reply if request.path.endswith(path) else None
    result = cli(*sweep())

    assert result.code == 0
    assert " ".join(result.err.split()).count("evalcore push ") == 1
    assert "Traceback" not in result.err
    assert [cell["scored"] for cell in summary()] == ["3", "3"]

    braintrust.sabotage = lambda request: None
    assert cli("push", "sweep").code == 0
    assert (len(braintrust.experiments), len(braintrust.roots())) == (2, 6)


def test_the_upload_outlasts_an_outage_and_a_slow_server_may_finish(braintrust, sweep, cli, monkeypatch):
    cli(*sweep(3, "braintrust.enabled=false"))
    monkeypatch.setattr(live, "PATIENCE_S", 1.5)
    braintrust.sabotage = lambda request: None if braintrust.requests[1:] else Raw(404, "Deploying")
    braintrust.delay_s = 0.4  # five requests take longer than any one may
    with live.tracing(Path("sweep"), Settings()):
        eventually(lambda: braintrust.requests[1:])
    assert len(braintrust.roots()) == 6


def test_ctrl_c_while_the_upload_finishes_still_gives_the_reports(braintrust, sweep, cli):
    def interrupt(record):
        if record.getMessage().startswith("Finishing the upload"):
            raise KeyboardInterrupt
        return True

    braintrust.sabotage = lambda request: HANG if request.path.endswith("/insert") else None
    live.log.addFilter(interrupt)
    try:
        result = cli(*sweep(1))
    finally:
        live.log.removeFilter(interrupt)
    assert result.code == 0
    assert "incomplete (interrupted)" in result.err
    assert len(summary()) == 2


@pytest.fixture
def stuck_run(braintrust, exa, sweep):
    """A sweep in its own process group, whose last task never ends. The others are already in Braintrust."""
    exa.sabotage = lambda request: HANG if request.json["query"].endswith(" 2?") else None
    command = [sys.executable, "-m", "evalcore", *sweep(3, "vendor.timeout_s=600")]
    with subprocess.Popen(command, start_new_session=True, stderr=subprocess.PIPE, text=True) as run:
        try:
            eventually(lambda: len(braintrust.spans(kind="score")) == 4)
            yield run
        finally:
            run.kill()


@posix
def test_traces_appear_during_the_run_and_the_upload_survives_ctrl_c(stuck_run, exa):
    os.killpg(stuck_run.pid, signal.SIGINT)
    next(line for line in stuck_run.stderr if "Ctrl-C again" in line)
    exa.__exit__()  # drops the stuck call, which would be waited for
    assert "evalcore push" not in stuck_run.communicate()[1]
    assert stuck_run.returncode == 130


@posix
def test_the_upload_does_not_outlive_a_killed_sweep(stuck_run, cli):
    assert "Another process is uploading" in cli("push", "sweep").err
    stuck_run.kill()
    with FileLock("sweep/braintrust/lock", timeout=60):
        pass
