"""What a model was sent is rebuilt exactly."""

import json
from pathlib import Path

import pytest

import evalcore
from evalcore.store.history import conversations
from tests.emulators.openai import calls
from tests.emulators.server import Raw
from tests.emulators.vendor import Page
from tests.scenarios import QUICK, records, stored_records

PARALLEL_SEARCHES = """
found = await asyncio.gather(episode.search("slow"), episode.search("quick"))
history = [{"role": "user", "content": "Slow: " + found[0].shown}]
history.append(await episode.chat(history))
history.append({"role": "user", "content": "Quick: " + found[1].shown})
await episode.chat(history)
"""

PARALLEL_CHATS = """
async def talk(name):
    history = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": name}]
    history.append(await episode.chat(history))
    await episode.chat([*history, {"role": "user", "content": "Sure, " + name + "?"}])

await asyncio.gather(talk("slow"), talk("quick"))
await episode.chat([{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Sum up."}])
"""


@pytest.fixture(autouse=True)
def long_hits(exa):
    exa.search = lambda query: [Page("https://example.com", "T", f"passage-{query} " + "x" * 200)]


def write_solver(body):
    """A solver that fails at its end until the file `mended` exists, so that it must be resumed."""
    lines = [*body.splitlines(), "open('mended').close()", "return '50'"]
    Path("plugins").mkdir()
    Path("plugins/mine.py").write_text(
        "import asyncio\nfrom evalcore import Solver\n"
        "class Mine(Solver):\n    async def solve(self, episode):\n"
        + "".join(f"        {line}\n" for line in lines)
    )


def delay_the_slow_one(emulator):
    def sabotage(request):
        if "slow" in json.dumps(request.json):
            return Raw(200, emulator.handle(request), delay_s=0.05)
        return None

    emulator.sabotage = sabotage


def rebuilt():
    stored = stored_records(Path("sweep"))
    (trial,) = stored.trials.values()
    return list(conversations(stored.read_calls(trial.calls)).values())


def received(openai):
    return [request.json["messages"] for request in openai.requests]


def test_an_agents_history_is_stored_once(openai, questions):
    def search_three_times(messages, tools):
        return calls(("web_search", {"query": str(len(messages))})) if len(messages) < 8 else "50"

    openai.reply = search_three_times
    evalcore.run([*questions(1), *QUICK, "vendor=exa", "solver=agent"])
    assert rebuilt() == received(openai)
    assert [record["kind"] for record in records() if "passage-2 " in json.dumps(record)] == ["search"]
    assert [record["request"]["kept"] for record in records() if record.get("kind") == "chat"] == [0, 3, 5, 7]


@pytest.mark.parametrize(
    ("body", "chats"), [(PARALLEL_SEARCHES, 2), (PARALLEL_CHATS, 5)], ids=["search", "chat"]
)
def test_parallel_calls_and_a_resume_give_the_prompts_that_were_sent(
    cli, exa, openai, questions, body, chats
):
    write_solver(body)
    delay_the_slow_one(exa)
    delay_the_slow_one(openai)
    openai.reply = lambda messages, tools: f"On: {messages[-1]['content'][:20]}"
    assert cli(*questions(1), *QUICK, "vendor=exa", "solver=mine", "budget.turns=9").code == 1
    assert sorted(rebuilt(), key=str) == sorted(received(openai), key=str)

    Path("mended").touch()
    assert cli("resume", "sweep").code == 0
    assert len(openai.requests) == chats
    assert sorted(rebuilt(), key=str) == sorted(received(openai), key=str)


def test_a_chat_that_is_read_alone_holds_all_its_messages(cli, openai, questions):
    write_solver(PARALLEL_SEARCHES)
    cli(*questions(1), *QUICK, "vendor=exa", "solver=mine")
    stored = stored_records(Path("sweep"))
    (last,) = stored.read_calls(list(stored.calls()["id"])[-1:])
    assert (last.request["kept"], last.request["messages"]) == (0, received(openai)[-1])
