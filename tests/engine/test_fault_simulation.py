"""Random mixes of faults, thrown at two equal vendors through the real engine.

SIMULATION_SEEDS=200 runs more of them.
"""

import os
import random
from dataclasses import dataclass
from pathlib import Path

import pytest

import evalcore
from tests.emulators.exa import Exa
from tests.emulators.openai import error
from tests.emulators.server import DROP, Raw
from tests.emulators.tavily import Tavily
from tests.emulators.vendor import PAGES, Page
from tests.scenarios import QUICK, let_days_pass, number

pytestmark = pytest.mark.slow

SEEDS = int(os.environ.get("SIMULATION_SEEDS", 12))
TASKS = 40
VENDOR_FAULTS = [Raw(200, {"results": []}), Raw(500), Raw(400), DROP, Raw(200, "<html>")]
BLANK = {"choices": [{"index": 0, "message": {"role": "assistant", "content": ""}, "finish_reason": "stop"}]}


@dataclass
class Trouble:
    """A bad reply to a share of the requests in a stretch of the run, or to a share of the tasks."""

    reply: object
    first: int
    last: int
    share: float
    sticks_to_tasks: bool
    draw: random.Random

    @classmethod
    def drawn(cls, draw, replies):
        first = draw.randrange(TASKS // 2)
        length = draw.choice([5, 30, 10_000, 10_000])
        share = draw.choice([0.5, 0.7, 0.9, 1])
        return cls(draw.choice(replies), first, first + length, share, draw.random() < 0.75, draw)

    def strikes(self, request_number, task):
        if not self.first <= request_number < self.last:
            return False
        chance = random.Random(f"{self.first} {task}") if self.sticks_to_tasks else self.draw
        return chance.random() < self.share


def afflict(emulator, troubles, task_of):
    def sabotage(request):
        striking = [each for each in troubles if each.strikes(len(emulator.requests), task_of(request))]
        return striking[0].reply if striking else None

    emulator.requests.clear()
    emulator.sabotage = sabotage


def finds(seed, vendor, task):
    """Both vendors find the answer to seven tasks in ten, and which is a matter of luck."""
    return random.Random(f"{seed} {vendor} {task}").random() < 0.7


def searcher(seed, vendor):
    def search(query):
        task = query.split()[-1].rstrip("?")
        return PAGES if finds(seed, vendor, task) else PAGES[1:]

    return search


def test_faults_make_no_false_winner_and_a_resume_undoes_them(
    cli, serve, exa, openai, questions, monkeypatch
):
    monkeypatch.setattr("evalcore.report.render.files.write_reports", lambda sweep: None)  # for speed
    vendors = {"exa_auto": exa, "tavily_fast": serve(Tavily())}
    openai.reply = lambda messages, tools: "50" if "at most 50" in str(messages) else "no idea"
    command = [*questions(TASKS), *QUICK, "vendor=exa,tavily", "backoff_s=0.002", "max_outage_s=0.1"]
    gaps_in_the_scores = 0
    leads_called_established = 0

    for seed in range(SEEDS):
        draw = random.Random(seed)
        unlucky = draw.choice(list(vendors))
        for name, emulator in vendors.items():
            emulator.search = searcher(seed, name)
            count = 2 if name == unlucky else draw.choice([0, 0, 1])
            afflict(emulator, [Trouble.drawn(draw, VENDOR_FAULTS) for _ in range(count)], number)
        model_troubles = [Trouble.drawn(draw, [BLANK, error(503, "busy")])] if draw.random() < 0.25 else []
        afflict(openai, model_troubles, lambda request: str(request.json))

        result = cli(*command, f"out=sweep{seed}", f"concurrency={draw.choice([2, 16])}")
        leads_called_established += "It beats" in " ".join(result.out.split())
        scores = evalcore.load(f"sweep{seed}").summary.score
        gaps_in_the_scores += scores.max() - scores.min() > 0.25

        for emulator in (*vendors.values(), openai):
            afflict(emulator, [], number if emulator is not openai else str)
        assert cli("resume", f"sweep{seed}", "redo=vendor_errors", "concurrency=16").code == 0, seed
        for cell in evalcore.load(f"sweep{seed}").summary.itertuples():
            clean_score = sum(finds(seed, cell.vendor, task) for task in range(TASKS)) / TASKS
            assert cell.score == pytest.approx(clean_score), seed

    print(f"{SEEDS} runs: {gaps_in_the_scores} wide gaps, {leads_called_established} called established")
    assert gaps_in_the_scores >= 2  # or the faults were too mild to mislead anybody
    assert leads_called_established <= 1 + 0.05 * SEEDS


READER = """
from evalcore import Solver

CACHE = {{}}

class Reader(Solver):
    uses_model = False

    async def solve(self, episode):
        if episode.question not in CACHE or not {caches}:
            CACHE[episode.question] = "{wanted}" in (await episode.search(episode.question)).shown
        return "50" if CACHE[episode.question] else "no idea"
"""
CHANGES = ["edit", "address", "ageing", "cache", "leak"]


def test_changed_conditions_make_no_false_winner(cli, serve, exa, questions, monkeypatch):
    """Each change favours the vendor that joins later, or one of them on the tasks that are run later."""
    monkeypatch.setattr("evalcore.report.render.files.write_reports", lambda sweep: None)  # for speed
    tavily = serve(Tavily())
    command = [*questions(TASKS), *QUICK, "solver=reader"]
    copy = Page(
        "https://copy.test", "", " ".join(f"How many items fit widget {n}? at most 50." for n in range(TASKS))
    )
    Path("plugins").mkdir()
    established = []

    for seed in range(SEEDS):
        draw = random.Random(seed)
        change, folder = CHANGES[seed % len(CHANGES)], f"sweep{seed}"
        monkeypatch.setenv("EXA_BASE_URL", exa.url)
        exa.search, tavily.search = searcher(seed, "exa"), searcher(seed, "tavily")
        wanted = "never said" if change == "edit" else "at most 50"
        Path("plugins/reader.py").write_text(
            READER.format(wanted=wanted, caches=change == "cache") + f"# {seed}"
        )
        if change in ("address", "ageing"):
            exa.search = lambda query: PAGES[1:]
        assert cli(*command, "vendor=exa", f"out={folder}").code == 0

        exa.search = searcher(seed, "exa")
        if change == "edit":
            Path("plugins/reader.py").write_text(READER.format(wanted="at most 50", caches=False))
        elif change == "address":
            serve(Exa()).search = exa.search
        elif change == "ageing":
            let_days_pass(draw.randrange(15, 200), folder)
        elif change == "leak":
            tavily.search = lambda query: [copy]
        if cli("resume", folder, "vendor=exa,tavily").code == 2:
            assert cli("resume", folder, "vendor=exa,tavily", "redo=stale").code == 0
        verdicts = evalcore.load(folder).comparisons.verdict.tolist()
        if verdicts != ["undecided"]:
            established.append((change, verdicts))

    assert len(established) <= 0.05 * SEEDS, established
