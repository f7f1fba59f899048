"""Serves a real run on loopback: ten setups' replies to 100 questions, and a model's answers and grades.

The run is `recorded-run` in the public data (github.com/edendalexis/search-api-cost-benchmark, MIT).

    run = RecordedRun(public_data / "recorded-run", serve)
    cli("-m", f"vendor={','.join(SETUPS)}", *run.overrides())
"""

import html
import itertools
import json
import lzma
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import jmespath

from tests.emulators.brave import Brave
from tests.emulators.exa import Exa
from tests.emulators.firecrawl import Firecrawl
from tests.emulators.linkup import Linkup
from tests.emulators.openai import OpenAI, text_of
from tests.emulators.parallel import Parallel
from tests.emulators.server import Raw
from tests.emulators.tavily import Tavily
from tests.emulators.you import You


class Setup(NamedTuple):
    arm: str  # its name in the recording
    vendor: type
    hits: str  # JMESPath of the hits in a reply
    asks: dict = {}  # what tells its requests from those of the vendor's other setups


SETUPS = {
    "brave_web": Setup("brave-search", Brave, "web.results"),
    "exa_auto": Setup("exa-highlights", Exa, "results"),
    "firecrawl": Setup("firecrawl-search", Firecrawl, "data.web"),
    "linkup_standard": Setup("linkup-standard", Linkup, "results"),
    "parallel_turbo": Setup("parallel-turbo", Parallel, "results", {"mode": "turbo"}),
    "parallel_basic": Setup("parallel-basic", Parallel, "results", {"mode": "basic"}),
    "parallel_advanced": Setup("parallel-advanced", Parallel, "results", {"mode": "advanced"}),
    "tavily_basic": Setup("tavily-basic", Tavily, "results", {"search_depth": "basic"}),
    "tavily_advanced": Setup("tavily-advanced", Tavily, "results", {"search_depth": "advanced"}),
    "you_highlights": Setup("you-web", You, "results.[web, news][]"),
}
GOLD = {"today": "gold_today", "april": "gold_freshqa"}


class RecordedRun:
    """`gold` is `today`, which the published scores use, or `april`, some of which had gone stale."""

    def __init__(self, folder, serve, gold="today"):
        self.gold = gold
        self.rows = json.loads((folder / "gold-today.json").read_bytes())
        self._grades = json.loads((folder / "scoreboard.json").read_bytes())
        self._row_of = {row["question"].strip(): number for number, row in self.rows.items()}
        self._replies = {name: _replies(folder, setup.arm) for name, setup in SETUPS.items()}

        points = json.loads((folder / "paired.json").read_bytes())["scores"]
        self.published_points = {name: points[setup.arm] for name, setup in SETUPS.items()}

        vendors = dict.fromkeys(setup.vendor for setup in SETUPS.values())
        self.vendors = {vendor.backend: serve(self._replaying(vendor)) for vendor in vendors}
        self.openai = serve(OpenAI())
        self.openai.reply = self._reply

    def overrides(self):
        """Writes the questions to the working directory, and gives all of the command but its vendors."""
        with Path("questions.jsonl").open("w", encoding="utf-8") as file:
            for number, row in self.rows.items():
                gold = row[GOLD[self.gold]].split(" | ")
                print(json.dumps({"id": number, "question": row["question"], "answer": gold}), file=file)
        models = ["solver=rag", "model=gpt-6-luna", "judge=simpleqa", "judge.model=gpt-6-luna"]
        return ["dataset=file", "dataset.path=questions.jsonl", *models, "vendor.rps=null", "out=sweep"]

    def said(self, name, number):
        """What the model answered to a question from a setup's hits."""
        return self.rows[number]["said"][SETUPS[name].arm]

    def _replaying(self, vendor):
        """The vendor's emulator, which still refuses what the service would, with the recorded replies."""
        emulator = vendor()
        check = emulator.handle

        def replay(request):
            checked = check(request)
            if isinstance(checked, Raw) and checked.status != 200:
                return checked
            fields = request.json or request.query
            (name,) = (
                name
                for name, setup in SETUPS.items()
                if setup.vendor is vendor and setup.asks.items() <= fields.items()
            )
            query = fields.get("q") or fields.get("query") or fields["search_queries"][0]
            reply = self._replies[name][self._row_of[query.strip()]]
            return Raw(200, reply.encode(), {"Content-Type": "application/json"})

        emulator.handle = replay
        return emulator

    def _reply(self, messages, tools):
        prompt = text_of(messages)
        if graded := re.search(r"<question>(.*)</question>.*<answer>(.*)</answer>", prompt, re.DOTALL):
            question, answer = (text.replace("&lt;", "<").strip() for text in graded.groups())
            reply = self._grade(self._row_of[question], answer)
        else:
            documents, _, question = messages[-1]["content"].rpartition("Question:")
            number = self._row_of[question.strip()]
            reply = self.said(self._source(number, documents), number)
        self.openai.usage = {"input": len(prompt) // 4, "cached": 0, "output": len(reply) // 4 + 1}
        return reply

    def _source(self, number, documents):
        """Whose hits these are. A model is not told, so it goes by their addresses, and then their words.

        Brave and You.com often give the same pages and passages, so a few of theirs are mistaken.
        """
        shown = _phrases(documents)
        hits = {
            name: jmespath.search(setup.hits, json.loads(self._replies[name][number]))
            for name, setup in SETUPS.items()
        }
        urls = {name: _urls_in_order(hits[name], documents) for name in SETUPS}
        phrases = {name: _phrases(hits[name]) for name in SETUPS if urls[name] == max(urls.values())}
        return max(phrases, key=lambda name: (len(shown & phrases[name]), -len(phrases[name])))

    def _grade(self, number, answer):
        """The recorded judge's usual grade for an answer. Two answers were graded both ways."""
        said = self.rows[number]["said"]
        grades = Counter(self._grades[number][arm][self.gold] for arm in said if said[arm].strip() == answer)
        return grades.most_common(1)[0][0]


def _replies(folder, arm):
    with lzma.open(folder / "raw" / f"{arm}.jsonl.xz") as lines:
        return {str(line["row"]): line["body"] for line in map(json.loads, lines)}


def _urls_in_order(hits, text):
    """How many of the first hits have their addresses in the text, one after another."""
    for count, hit in enumerate(hits):
        _, found, text = text.partition(hit["url"])
        if not found:
            return count
    return len(hits)


def _phrases(value):
    """Each pair of neighbouring words in all the text of some JSON."""
    if isinstance(value, dict):
        return _phrases(list(value.values()))
    if isinstance(value, list):
        return set().union(*map(_phrases, value))
    words = re.findall(r"\w+", html.unescape(value)) if isinstance(value, str) else []
    return set(itertools.pairwise(words))
