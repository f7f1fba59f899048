"""Writes the fixture of the present format, against emulators: `python -m tests.store.write_fixture`.

Run it until that format is released. From then on its folder is never edited.
"""

import contextlib
import json
import os
import shutil
import tempfile
from pathlib import Path

import evalcore
from evalcore.store.schema import FORMAT
from tests.emulators.exa import Exa
from tests.emulators.openai import OpenAI, calls
from tests.emulators.server import Raw
from tests.emulators.vendor import Page

FORMATS = Path(__file__).resolve().with_name("formats")


def pages(query):
    text = (
        f"A widget holds at most 50 items. This page was found for “{query}”, "
        "and is long enough to be quoted by reference."
    )
    return [Page("https://example.com/widgets", "Widgets", text)]


def model(messages, tools):
    """An agent that searches twice and is wrong about widget 1, and a judge that knows it."""
    if messages[0]["role"] == "user":
        return "INCORRECT" if "<answer>51" in messages[0]["content"] else "CORRECT"
    question = messages[1]["content"]
    searches = sum(message["role"] == "tool" for message in messages)
    if tools and searches < 2:
        return calls(("web_search", {"query": f"try {searches}: {question}"}))
    return "51" if "widget 1?" in question else "50"


def write_questions():
    rows = [{"id": f"t{n}", "question": f"How many items fit widget {n}?", "answer": "50"} for n in range(3)]
    Path("questions.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def main():
    command = (
        "dataset=file dataset.path=questions.jsonl vendor=exa,none vendor.rps=null solver=agent out=sweep "
        "model.client=http judge=exact,simpleqa judge.model.client=http backoff_s=0.01 concurrency=1"
    )
    with tempfile.TemporaryDirectory() as place, contextlib.chdir(place), OpenAI() as openai, Exa() as exa:
        os.environ.update(openai.env() | exa.env())
        openai.reply = model
        exa.search = pages
        exa.sabotage = lambda request: Raw(500) if len(exa.requests) == 2 else None
        write_questions()
        evalcore.run(command)

        manifest = Path("sweep/sweep.json")
        manifest.write_text(manifest.read_text().replace(str(Path.cwd()), "/data"))
        prompts = [json.dumps(request.json["messages"]) + "\n" for request in openai.requests]
        Path("sweep/prompts.jsonl").write_text("".join(prompts))
        target = FORMATS / str(FORMAT)
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree("sweep", target, ignore=shutil.ignore_patterns(".locks", "report.*"))


if __name__ == "__main__":
    main()
