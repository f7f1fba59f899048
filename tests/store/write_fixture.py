"""Writes the stored folders, against emulators: `python -m tests.store.write_fixture [NAME ...]`.

They are written by the evalcore that this interpreter has installed, through its command line. A folder
that exists is left alone, since a released format's folders are never edited. Every label is simulated.
"""

import contextlib
import csv
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.emulators.brave import Brave
from tests.emulators.exa import Exa
from tests.emulators.openai import OpenAI, calls, error, text_of
from tests.emulators.server import Raw
from tests.emulators.tavily import Tavily
from tests.emulators.vendor import Page

FORMATS = Path(__file__).resolve().with_name("formats")
NEW_SWEEP = "-m dataset=file dataset.path=questions.jsonl vendor.rps=null backoff_s=0.01 retries=1 out=sweep"
FACT = "A widget holds at most 50 items."

# This text is in the keys of the trials that ran it.
AGENT = """\
import json, os, sys, urllib.request

def post(service, path, body):
    key = os.environ[service + "_API_KEY"]
    headers = {"Authorization": "Bearer " + key, "x-api-key": key, "Content-Type": "application/json"}
    url = os.environ[service + "_BASE_URL"] + path
    return json.load(urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)))

question = sys.stdin.read()
hits = post("EXA", "/search", {"query": question, "numResults": 3})["results"]
text = " ".join(hit["text"] for hit in hits) + " " + question
chat = {"model": "gpt-6-luna", "messages": [{"role": "user", "content": text}]}
reply = post("OPENAI", "/chat/completions", chat)
print(reply["choices"][0]["message"]["content"])
"""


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


def widget(text):
    """The number of the widget that a text asks about. A probe may ask about none."""
    found = re.search(r"fit widget (\d+)", text, re.IGNORECASE)
    return int(found[1]) if found else -1


class Market:
    """Three vendors that differ in what they find and how fast, and a model that goes by what it is shown."""

    def __init__(self, serve):
        self.exa = serve(_vendor(Exa(), knows=lambda n: n % 10 != 1, delay_s=0.02))
        self.tavily = serve(_vendor(Tavily(), knows=lambda n: n % 5 != 1, delay_s=0.01))
        self.brave = serve(_vendor(Brave(), knows=lambda n: n % 4 == 0, delay_s=0.005))
        self.openai = serve(OpenAI())
        self.openai.reply = self._reply
        self._slips = False

    def bill(self):
        """How many requests each service has had, leaving out those with none."""
        services = {"exa": self.exa, "tavily": self.tavily, "brave": self.brave, "openai": self.openai}
        return {name: len(service.requests) for name, service in services.items() if service.requests}

    def make_trouble(self):
        """Exa fails once, Brave always fails on widget 2, and Tavily finds nothing on widget 3.

        The model misreads now and then, so that repeats differ.
        """
        self._slips = True
        self.exa.sabotage = lambda request: Raw(500) if len(self.exa.requests) == 2 else None
        self.brave.sabotage = lambda request: Raw(500) if widget(_asked(request)) == 2 else None
        search = self.tavily.search
        self.tavily.search = lambda query: [] if widget(query) == 3 else search(query)

    def _reply(self, messages, tools):
        text = text_of(messages)
        self.openai.usage = {"input": 200 + len(text) // 4, "cached": 100, "output": 20 + len(text) % 7}
        if "FIRST" in text:
            return _preference(text)
        if "<accepted>" in text:
            return _grade(text)
        searches = sum(message["role"] == "tool" for message in messages)
        if tools and searches < 2 and FACT not in text:
            return calls(("web_search", {"query": f"try {searches}: {messages[1]['content']}"}))
        if self._slips and len(self.openai.requests) % 11 == 0:
            return "51"
        if FACT in text:
            return "Fifty" if widget(text) % 7 == 5 else "50"
        return ("50", "I do not know", "Plenty", "51")[widget(text) % 4]


def _vendor(emulator, knows, delay_s):
    def search(query):
        number = widget(query)
        filler = " It comes in blue." * (number % 3 + len(emulator.backend))
        other = Page(f"https://{number % 3}.example.org/", "Gadgets", f"A gadget is no widget.{filler}")
        known = Page("https://example.com/widgets", "Widgets", FACT, "2026-03-04")
        return [other, known] if knows(number) else [other]

    emulator.search = search
    emulator.delay_s = delay_s
    return emulator


def _asked(request):
    return str(request.json or request.query)


def _grade(prompt):
    """A judge that is taken in by "Plenty"."""
    answer = re.search(r"<answer>(.*)</answer>", prompt)[1]
    return {"51": "INCORRECT", "I do not know": "NOT_ATTEMPTED"}.get(answer, "CORRECT")


def _preference(prompt):
    """A judge that prefers the side with the fact, and leans to first place when neither has it."""
    _, first, second = prompt.split("A gadget is no widget.")
    if (FACT in first) != (FACT in second):
        return f"Only one gives the limit.\n{'FIRST' if FACT in first else 'SECOND'}"
    return "Both give the limit.\nTIE" if FACT in first else "Neither helps.\nFIRST"


def write_widgets(count):
    """So many questions with a topic each, and a copy of the first."""
    rows = [
        {"id": f"t{n}", "question": f"How many items fit widget {n}?", "answer": "50", "topic": "ab"[n % 2]}
        for n in range(count)
    ]
    rows.append(rows[0] | {"id": "copy", "question": rows[0]["question"].lower()})
    Path("questions.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def evalcore(command, exit_code=0):
    result = subprocess.run([sys.executable, "-m", "evalcore", *shlex.split(command)], check=False)
    assert result.returncode == exit_code


def plain(serve):
    """Three tasks, and the messages that the model received."""
    exa, openai = serve(Exa()), serve(OpenAI())
    openai.reply = model
    exa.search = pages
    exa.sabotage = lambda request: Raw(500) if len(exa.requests) == 2 else None
    write_questions()
    judges = "judge=exact,simpleqa judge.model.client=http"
    evalcore(f"{NEW_SWEEP} vendor=exa,none solver=agent model.client=http {judges} concurrency=1")
    prompts = [json.dumps(request.json["messages"]) + "\n" for request in openai.requests]
    Path("sweep/prompts.jsonl").write_text("".join(prompts))


def agent(serve):
    """Two judges, a second budget that reuses Exa's searches, an own price and one unscored trial."""
    market = Market(serve)
    market.make_trouble()
    write_widgets(7)
    judges = "judge=exact,simpleqa judge.model=gpt-6-luna judge.model.client=http"
    vendors = "vendor=exa,tavily,brave_web,none"
    evalcore(f"{NEW_SWEEP} {vendors} solver=agent model=gpt-6-luna model.client=http {judges} repeats=2")
    evalcore("resume sweep vendor=tavily vendor.price.search=0.004")

    refusals = [error(400, "invalid_request_error")]
    market.openai.sabotage = lambda request: (
        refusals.pop() if refusals and widget(_asked(request)) == 4 else None
    )
    evalcore("resume sweep vendor=exa budget.hit_chars=80", exit_code=1)


def race(serve):
    """Brave is dropped, and the race is settled before its last task."""
    Market(serve).make_trouble()
    write_widgets(80)
    vendors = "vendor=exa,tavily,brave_web"
    evalcore(f"{NEW_SWEEP} {vendors} solver=retrieve judge=answer_recall race=best margin=0.2")


def pairs(serve):
    """Three vendors' hits, judged against each other."""
    Market(serve).make_trouble()
    write_widgets(7)
    judge = "judge=preference judge.model=gpt-6-luna judge.model.client=http"
    evalcore(f"{NEW_SWEEP} vendor=exa,tavily,brave_web solver=retrieve {judge} repeats=2")


def labelled(serve):
    """Labels on 30 tasks show that the judge flatters Brave. Tavily's empty searches leave a doubt."""
    market = Market(serve)
    market.make_trouble()
    search = market.tavily.search
    market.tavily.search = lambda query: [] if widget(query) in range(1, 36, 2) else search(query)
    write_widgets(36)
    models = (
        "model=gpt-6-luna model.client=http judge=simpleqa judge.model=gpt-6-luna judge.model.client=http"
    )
    evalcore(f"{NEW_SWEEP} vendor=exa,tavily,brave_web solver=rag {models}")
    evalcore("label sweep --tasks 30")
    with Path("sweep/labels.csv").open(encoding="utf-8-sig", newline="") as sheet:
        rows = list(csv.DictReader(sheet))
    with Path("sweep/labels.csv").open("w", encoding="utf-8", newline="") as sheet:
        writer = csv.DictWriter(sheet, list(rows[0]))
        writer.writeheader()
        for row in rows:
            writer.writerow(row | {"label": "y" if row["answer"].lstrip("'") in ("50", "Fifty") else "n"})
    evalcore("label sweep --read sweep/labels.csv")


def command(serve):
    """The user's own agent, whose model calls go through the gateway."""
    Market(serve).make_trouble()
    write_widgets(5)
    Path("agent.py").write_text(AGENT)
    solver = "solver=command 'solver.run=python3 -S agent.py'"
    evalcore(f"{NEW_SWEEP} vendor=exa,tavily,brave_web {solver} judge=exact repeats=2")


SWEEPS = {
    "plain": plain,
    "agent": agent,
    "race": race,
    "pairs": pairs,
    "labelled": labelled,
    "command": command,
}


def write(suffix, make_sweep):
    with tempfile.TemporaryDirectory() as place, contextlib.chdir(place), contextlib.ExitStack() as stack:

        def serve(emulator):
            os.environ.update(stack.enter_context(emulator).env())
            return emulator

        os.environ["EVALCORE_CACHE"] = str(Path("cache").resolve())
        make_sweep(serve)
        manifest = Path("sweep/sweep.json")
        manifest.write_text(manifest.read_text().replace(str(Path.cwd()), "/data"))
        target = FORMATS / f"{json.loads(manifest.read_text())['format']}{suffix}"
        if not target.exists():
            shutil.copytree(
                "sweep", target, ignore=shutil.ignore_patterns(".locks", "report.*", "labels.csv")
            )


if __name__ == "__main__":
    for name in sys.argv[1:] or ["plain"]:
        write("" if name == "plain" else f"-{name}", SWEEPS[name])
