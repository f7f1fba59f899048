import json
import re
from pathlib import Path

import pytest

import evalcore
from evalcore.store.history import conversations
from tests.emulators.openai import calls
from tests.emulators.vendor import Page
from tests.scenarios import QUICK, records, row


@pytest.fixture
def file(exa, openai, questions):
    evalcore.run([*questions(), *QUICK, "vendor=exa", "concurrency=1"])
    (path,) = Path("sweep/records").glob("*.jsonl")
    return path


def test_a_torn_last_line_is_dropped(cli, file, exa):
    file.write_bytes(file.read_bytes()[:-20])
    assert row()["unscored"] == 1
    assert (cli("resume", "sweep").code, row()["scored"], len(exa.requests)) == (0, 3, 3)


def test_damage_is_refused_by_file_and_line_and_the_advice_works(cli, file):
    lines = file.read_text().splitlines(keepends=True)
    file.write_text("".join([lines[0], lines[1][:30] + "\n", *lines[2:]]))
    result = cli("report", "sweep")
    assert (result.code, f"{file}, line 2," in result.err) == (2, True)
    file.write_text("".join([lines[0], *lines[2:]]))
    assert (cli("resume", "sweep").code, row()["scored"]) == (0, 3)


@pytest.mark.parametrize("name", ["sweep.json", "records/00001-0.jsonl"])
def test_a_newer_format_is_refused_by_name(cli, file, name):
    path = Path("sweep", name)
    path.write_text(re.sub(r'"format": ?\d', '"format":99', path.read_text()))
    result = cli("resume", "sweep")
    assert (result.code, "format 99" in result.err) == (2, True)


def test_history_is_stored_once_and_rebuilds_exactly(exa, openai, questions):
    exa.search = lambda query: [Page("https://example.com", "T", f"passage-{query} " + "x" * 200)]
    openai.reply = lambda messages, tools: (
        calls(("web_search", {"query": str(len(messages))})) if tools else "50"
    )
    store = evalcore.run([*questions(1), *QUICK, "vendor=exa", "solver=agent"]).store
    (trial,) = store.trials.values()
    rebuilt = list(conversations(store.read_calls(trial.calls)).values())
    assert rebuilt == [request.json["messages"] for request in openai.requests]
    assert [record["kind"] for record in records() if "passage-2 " in json.dumps(record)] == ["search"]
