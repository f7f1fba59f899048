"""A folder of each released format opens whole. They were written against emulators, and are never edited.

`prompts.jsonl` is no part of a sweep. It has the messages that the model's emulator received.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import evalcore
from evalcore.store.history import conversations
from evalcore.store.migrate import FORMAT
from tests.scenarios import QUICK, records, stored_records
from tests.store.write_fixture import FORMATS, model, pages, write_questions

FINISHED = ["1-agent", "1-judges", *map(str, range(2, FORMAT + 1))]


def copy(name):
    return Path(shutil.copytree(FORMATS / name, "sweep"))


def prompts(folder):
    stored = stored_records(folder)
    sent = stored.calls().query("reused_from.isna()", engine="python")
    return list(conversations(stored.read_calls(sent["id"])).values())


def released_prompts(folder):
    return [json.loads(line) for line in (folder / "prompts.jsonl").read_text().splitlines()]


@pytest.fixture(autouse=True)
def same_world(exa, openai):
    exa.search = pages
    openai.reply = model


@pytest.mark.parametrize("name", ["1", "1-unfinished", *FINISHED])
def test_the_reports_are_rebuilt_with_every_column_and_value(cli, name):
    folder = copy(name)
    tables = ["summary.csv", "trials.csv", "comparisons.csv"]
    before = [pd.read_csv(folder / table) for table in tables]
    if name == "1":  # its release counted the trial whose searches failed as a saving
        before[0].loc[0, ["cost_per_1000_tasks_usd", "search_cost_per_1000_tasks_usd"]] = [22.4, 14.0]
    assert cli("report", folder).code == 0
    for table, frame in zip(tables, before, strict=True):
        pd.testing.assert_frame_equal(pd.read_csv(folder / table)[frame.columns], frame)
    assert "A widget holds at most 50 items." in cli("show", folder, "t0").out


@pytest.mark.parametrize("name", ["1-unfinished", *FINISHED])
def test_every_prompt_is_rebuilt_as_the_model_received_it(name):
    folder = copy(name)
    assert prompts(folder) == released_prompts(folder)


@pytest.mark.parametrize("name", FINISHED)
def test_a_finished_folder_resumes_with_no_call(cli, name, exa, openai):
    assert cli("resume", copy(name), "trust=true").code == 0
    assert (exa.requests, openai.requests) == ([], [])


def test_a_resume_does_only_the_unscored_trial(cli, exa, openai):
    folder = copy("1")
    assert cli("resume", folder, "trust=true").code == 0
    assert (len(exa.requests), len(openai.requests)) == (0, 1)
    assert evalcore.load(folder).complete


def test_a_trial_that_was_killed_in_format_1_is_finished_in_the_present_one(cli, exa, openai):
    folder = copy("1-unfinished")
    assert cli("resume", folder, "trust=true").code == 0
    assert (len(exa.requests), len(openai.requests)) == (0, 1)
    assert prompts(folder) == [*released_prompts(folder), openai.requests[0].json["messages"]]
    assert evalcore.load(folder).complete


@pytest.mark.parametrize(("name", "searches"), [("1-agent", 6), ("1-judges", 3), ("1-unfinished", 6)])
def test_a_format_1_folder_is_extended_and_its_records_stay_as_they_were(cli, exa, name, searches):
    folder = copy(name)
    old = {path: path.read_bytes() for path in folder.glob("records/*")}
    write_questions()
    assert cli("resume", folder, "repeats=2", "trust=true").code == 0

    assert len(exa.requests) == searches
    assert {path: path.read_bytes() for path in old} == old
    assert {record["format"] for record in records()} == {1, FORMAT}
    assert json.loads((folder / "sweep.json").read_text())["format"] == FORMAT
    summary = evalcore.load(folder).summary
    assert (set(summary.scored), set(summary.score.round(3))) == ({6}, {0.667})


@pytest.mark.parametrize("name", ["1-agent", str(FORMAT)])
def test_a_baseline_is_known_in_every_format(name):
    cells = evalcore.load(copy(name)).cells
    assert {cell.label: cell.is_baseline for cell in cells} == {"exa_auto": False, "none": True}


def test_a_new_folders_baseline_is_any_vendor_with_no_abilities(questions):
    Path("plugins").mkdir()
    Path("plugins/idle.py").write_text("from evalcore import Backend\nclass Idle(Backend):\n    pass\n")
    (cell,) = evalcore.run([*questions(1), *QUICK, "vendor=idle"]).cells
    assert cell.is_baseline


def test_a_format_1_position_counts_in_the_order_of_the_attempt_that_wrote_it():
    """Two searches came back as b, a. After a resume they were played back as a, b."""

    def call(call_id, kind, **fields):
        blank = {"trial": "k", "verdict": None, "digest": "", "started_at": 0, "latency_ms": 0, "usage": None}
        text = {"request": {}, "hits": [], "kept_hits": 0, "shown": ""}
        return {"format": 1, "record": "call", "id": call_id, "kind": kind} | blank | text | fields

    quotes_first = {"kept": 0, "messages": [{"role": "user", "parts": ["", {"shown": 0}, ""]}]}
    trial = {"format": 1, "record": "trial", "id": "t", "key": "k", "task_id": "t0", "repeat": 0}
    trial |= {"status": "ok", "started_at": 0, "ended_at": 0, "calls": ["a", "b", "chat", "last"]}
    runs = [
        [
            call("b", "search", shown="B"),
            call("a", "search", shown="A"),
            call("chat", "chat", request=quotes_first),
        ],
        [call("last", "chat", request=quotes_first), trial],
    ]
    Path("sweep/records").mkdir(parents=True)
    for number, lines in enumerate(runs, 1):
        Path(f"sweep/records/{number:05}-0.jsonl").write_text("".join(json.dumps(x) + "\n" for x in lines))

    sent = conversations(stored_records(Path("sweep")).read_calls(trial["calls"]))
    assert (sent["chat"][0]["content"], sent["last"][0]["content"]) == ("B", "A")


def test_a_format_1_timeout_is_run_again_only_under_a_longer_deadline(cli, exa):
    folder = copy("1-judges")
    path = folder / "records" / "00001-0.jsonl"
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    search = next(row for row in rows if row.get("kind") == "search")
    search |= {"fault": "timeout", "error": "no reply within 45 s"}
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert (cli("resume", folder, "trust=true", "vendor.timeout_s=45").code, exa.requests) == (0, [])
    assert (cli("resume", folder, "vendor.timeout_s=46").code, len(exa.requests)) == (0, 1)
