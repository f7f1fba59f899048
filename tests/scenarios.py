"""What the engine's tests share."""

import json
import subprocess
import sys
import time
from pathlib import Path

import evalcore
from evalcore.settings import Settings
from evalcore.store.manifest import blank_manifest
from evalcore.store.reader import Store
from evalcore.store.rows import KINDS
from tests.emulators.openai import calls
from tests.pages import file_text

QUICK = ["model.client=http", "judge=exact", "max_lag_ms=null"]


def row(vendor=None, folder="sweep"):
    summary = evalcore.load(folder).summary
    (found,) = (summary[summary.vendor == vendor] if vendor else summary).to_dict("records")
    return found


def queries(emulator):
    return [request.json["query"] for request in emulator.requests]


def number(request):
    """Which of the `questions` fixture's tasks a search is for, or -1 for a probe."""
    last = request.json["query"].split()[-1].rstrip("?")
    return int(last) if last.isdigit() else -1


def researcher(messages, tools):
    """A model that searches twice, then is right about the even-numbered widgets."""
    question = messages[1]["content"]
    searches = sum(message["role"] == "tool" for message in messages)
    if tools and searches < 2:
        return calls(("web_search", {"query": f"try {searches}: {question}"}))
    return "51" if int(question.split()[-1].rstrip("?")) % 2 else "50"


def stored_records(folder="sweep"):
    """A folder's records, whether or not it has a sweep.json."""
    return Store(Path(folder), blank_manifest(Path(folder), Settings(), created_at=0))


def records(folder="sweep"):
    """Whole calls, trials and verdicts as dictionaries, in the order written."""
    files = sorted(Path(folder, "records").glob("*.jsonl"))
    lines = [json.loads(line) for file in files for line in file.read_bytes().split(b"\n")[:-1]]
    call_ids = [line["id"] for line in lines if line["record"] == "call"]
    calls = {call.id: call for call in stored_records(Path(folder)).read_calls(call_ids)}
    found = []
    for line in lines:
        heading = {"format": line.pop("format"), "record": line.pop("record")}
        if heading["record"] == "call":
            record = calls[line["id"]]
        else:
            record = KINDS[heading["record"]].model_validate(line, extra="ignore")
        found.append(heading | record.model_dump(mode="json"))
    return found


def stored_text(folder="sweep"):
    """All that a folder holds, with its compressed text unpacked, for tests that look for a leak."""
    files = [file_text(path) for path in Path(folder).rglob("*") if path.is_file()]
    return "\n".join([*files, json.dumps(records(folder), ensure_ascii=False)])


def start(*args, **options):
    command = [sys.executable, "-m", "evalcore", *map(str, args)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def let_days_pass(days, folder="sweep"):
    """Move all of a folder's records that far into the past."""
    for path in Path(folder, "records").glob("*.jsonl"):
        rows = [json.loads(line) for line in path.read_bytes().splitlines()]
        for each in rows:
            for name in each.keys() & {"started_at", "ended_at", "original_started_at"}:
                each[name] -= days * 24 * 60 * 60
        path.write_text("".join(json.dumps(each) + "\n" for each in rows))
