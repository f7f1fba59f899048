import json
import os
import signal
import zlib
from collections import Counter
from pathlib import Path

import pytest

from tests.emulators.openai import error
from tests.emulators.tavily import Tavily
from tests.emulators.vendor import Page

QUICK = ["model.client=http", "backoff_s=0.01"]
ONE = ["vendor=exa", "vendor.rps=null", *QUICK]
BOTH = ["vendor=exa,tavily", "vendor.rps=null", *QUICK]
HEADLINE = "Ten things to know about harbour cranes"


def draft(question, answer="41 metres", passage="The crane is 41 metres tall."):
    return json.dumps({"question": question, "answer": answer, "passage": passage})


# What the model drafts from the page of each name. Every page says that the crane is 41 metres tall.
PLANTED = {
    "good": "```json\n" + draft("How tall is the crane of Port Ansel?") + "\n```",
    "again": draft("How tall is Port Ansel's big crane?"),
    "wrong_guess": draft("What height did Brill Docks order, mistaken?"),
    "skip": "SKIP",
    "invented": draft("How heavy is the Kell hoist?", "9 tons", "The crane weighs 9 tons."),
    "unsupported": draft("What colour is the Dunmore gantry?", "red"),
    "giveaway": draft("Is the Eske derrick 41 metres?"),
    "article": draft("What height does the article say the Fenn jib has?"),
    "site": draft("Which height is on example.com for Garve's winch?"),
    "headline": draft(f"In '{HEADLINE}', which size comes first?"),
    "known": draft("What does the famous Hale tower measure?"),
    "reworded": draft("How far up does the celebrated Ives boom reach?"),
}
GUESSES = {"famous": "It is 41 metres.", "celebrated": "Forty-one m", "mistaken": "12 metres"}


def model(messages, tools):
    system, user = (message["content"] for message in messages)
    if "search query" in system:
        return user.replace("\n", " ")
    if "test question" in system:
        name = json.loads(user)["text"].split()[0]
        return PLANTED.get(name) or draft(f"Size of {name} {name}x {name}y {name}z?")
    if "SAME or DIFFERENT" in system:
        return "SAME" if "Forty-one" in user else "Different."
    return next((guess for word, guess in GUESSES.items() if word in user), "I don't know.")


def page(url):
    name = url.rpartition("/")[2]
    return None if name == "gone" else Page(url, HEADLINE, f"{name} \nThe [crane](/c) is 41 metres  tall.")


@pytest.fixture
def web(exa, openai, serve):
    """Two vendors, each with pages of its own for every query."""
    openai.reply = model
    vendors = exa, serve(Tavily())
    for vendor in vendors:
        vendor.fetch = page
        vendor.search = lambda query, own=vendor.backend: [
            page(f"https://example.com/{own}{zlib.crc32(query.encode())}n{n}") for n in range(5)
        ]
    return vendors


def rows():
    return [json.loads(line) for line in Path("fresh.jsonl").read_text(encoding="utf-8").splitlines()]


def list_urls(names):
    Path("my urls, 1.txt").write_text("".join(f"https://example.com/{name}\n" for name in names))
    return ["--urls", "my urls, 1.txt"]


def test_each_filter_drops_its_planted_case_and_the_rest_is_a_marked_dataset(cli, web):
    result = cli("generate", "fresh.jsonl", *list_urls([*PLANTED, "gone"]), *ONE)
    assert result.code == 0, result.err
    assert [row["source_url"].rpartition("/")[2] for row in rows()] == ["good", "wrong_guess"]
    for line in (
        "13 pages tried",
        "1 dropped: a near-duplicate",
        "1 dropped: the page could not be read",
        "1 dropped: the model wrote no question",
        "1 dropped: the passage is not on the page",
        "1 dropped: the answer is not in the passage",
        "1 dropped: the question gives its answer away",
        "3 dropped: the question names its source",
        "2 dropped: the model answers without search",
    ):
        assert line in result.out
    assert "only 2 of the 50" in result.err

    task = json.loads(cli("tasks", "dataset=file", "dataset.path=fresh.jsonl").out.splitlines()[0])
    assert (task["gold"], task["urls"]) == (["41 metres"], ["https://example.com/good"])
    assert task["evalcore_group"] == "https://example.com/good"
    marks = {"origin": "model-written", "written_by": "gpt-6-luna", "drawn_from": "exa_auto"}
    assert marks.items() <= task["metadata"].items()


def test_topics_draw_evenly_from_the_vendors(cli, web):
    exa, tavily = web
    plenty = tavily.search
    tavily.search = lambda query: plenty(query)[:1]
    topics = ["cranes, 'big' ones ${oc.env:HOME} \\", "ports"]
    result = cli("generate", "fresh.jsonl", "--topic", topics[0], "--topic", topics[1], "--count", 8, *BOTH)
    assert result.code == 0, result.err
    assert Counter(row["drawn_from"] for row in rows()) == {"exa_auto": 4, "tavily_fast": 4}
    assert all(row["drawn_from"].partition("_")[0] in row["source_url"] for row in rows())
    assert {row["topic"] for row in rows()} == set(topics)
    assert sum(request.path == "/search" for request in exa.requests) < 8


def test_documents_need_no_vendor(cli, openai):
    openai.reply = model
    Path("docs").mkdir()
    Path("docs/a.html").write_text("<p>good</p><p>The crane is <b>41 metres</b> tall.</p>")
    Path("docs/b.md").write_text("invented\n\nThe crane is 41 metres tall.")
    result = cli("generate", "fresh.jsonl", "--documents", "docs", *QUICK)
    assert result.code == 0, result.err
    assert [(row["source_url"], row["drawn_from"]) for row in rows()] == [
        ("https://local.invalid/a.html", "documents")
    ]


def test_a_second_run_makes_no_call_and_a_higher_count_adds_rows(cli, web, openai):
    command = ["generate", "fresh.jsonl", "--topic", "cranes", *BOTH, "--count"]
    cli(*command, 4)
    first, calls = rows(), len(openai.requests)
    assert cli(*command, 4).code == 0
    assert (rows(), len(openai.requests)) == (first, calls)
    assert cli(*command, 10).code == 0
    assert (rows()[:4], len(rows())) == (first, 10)


def test_the_ceiling_keeps_what_was_drafted(cli, web):
    command = ["generate", "fresh.jsonl", *list_urls(f"p{n}" for n in range(20)), *ONE, "concurrency=1"]
    stopped = cli(*command, "max_cost_usd=0.012")
    assert (stopped.code, "higher max_cost_usd" in stopped.err) == (1, True)
    assert 0 < len(rows()) < 20
    assert cli(*command, "max_cost_usd=5").code == 0
    assert len(rows()) == len(web[0].requests) == 20


def test_an_interruption_keeps_what_was_drafted(cli, web):
    exa = web[0]
    exa.delay_s = 0.03
    exa.sabotage = lambda request: os.kill(os.getpid(), signal.SIGINT) if len(exa.requests) == 4 else None
    result = cli("generate", "fresh.jsonl", *list_urls(f"p{n}" for n in range(50)), *ONE, "concurrency=1")
    assert (result.code, "same command again" in result.err) == (130, True)
    assert 3 <= len(rows()) < 50


def test_a_model_outage_writes_no_file(cli, web, openai):
    openai.sabotage = lambda request: error(402, "insufficient_quota")
    assert cli("generate", "fresh.jsonl", "--topic", "cranes", *ONE).code == 1
    assert not Path("fresh.jsonl").exists()


def test_a_model_that_drafts_nothing_is_not_paid_for_the_whole_list(cli, web, openai):
    openai.reply = lambda messages, tools: "SKIP"
    result = cli("generate", "fresh.jsonl", *list_urls(f"p{n}" for n in range(99)), "--count", 10, *ONE)
    assert (result.code, len(openai.requests)) == (1, 10)


def test_a_file_that_the_user_wrote_or_edited_is_never_replaced(cli, web):
    command = ["generate", "fresh.jsonl", *list_urls(["good"]), *ONE]
    for _ in ("their own", "ours, edited"):
        Path("fresh.jsonl").write_text("mine")
        result = cli(*command)
        assert (result.code, Path("fresh.jsonl").read_text()) == (2, "mine")
        Path("fresh.jsonl").unlink()
        assert cli(*command).code == 0


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["fresh.jsonl", *ONE], "one of --topic"),
        (["fresh.csv", "--topic", "x", *ONE], "must end in .jsonl"),
        (["fresh.jsonl", "--topic", "x", "vendor=none"], "needs to search"),
        (["fresh.jsonl", "--topic", "x", "limit=5", *ONE], "--count"),
        (["fresh.jsonl", "--topic", "x", "++solver=agent", *ONE], "sets 'solver' itself"),
        (["fresh.jsonl", "--topic", "x", "vendor=exa", "model=lexical"], "cannot write questions"),
        (["fresh.jsonl", "--topic", "x", "vendor=brave"], "BRAVE"),
        (["fresh.jsonl", "--urls", "urls.txt", *ONE], "line 2 is not a web address"),
        (["fresh.jsonl", "--documents", "nowhere"], "--documents takes a folder"),
    ],
)
def test_a_bad_command_spends_nothing(cli, web, openai, args, message):
    Path("urls.txt").write_text("https://example.com/a\nsee also the wiki\n")
    result = cli("generate", *args)
    assert (result.code, message in result.err) == (2, True), result.err
    assert not (openai.requests or web[0].requests or Path("outputs").exists())
