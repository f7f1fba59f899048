import asyncio
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalcore import Call, Case, Fault, Hit, Judge, Loader, Task, registry

URL = "https://example.com/docs/v1?a=1&b=2"
OTHER = "https://example.com/other"
TASK = Task(id="t", question="Add paging.", gold=("next_cursor",))
GOOD = f"# source: {URL}\npage = get(next_cursor=1)\n"


def judge():
    return registry.build(Judge, {"plugin": "ticket"}, "judge")


def call(kind="search", url=URL, text="Pass next_cursor.", query="paging", **fields):
    request = {"query": query} if kind == "search" else {"url": url, "objective": query}
    fields = {"hits": [Hit(url=url, text=text)], "kept_hits": 1, "request": request} | fields
    return Call(id="c", trial="t", kind=kind, digest="", started_at=0, latency_ms=1, **fields)


def grade(answer, *calls, task=TASK):
    return asyncio.run(judge().grade(Case(task, answer, {}, calls, None)))


def outcome(answer, *calls, task=TASK):
    result = grade(answer, *calls, task=task)
    return result.score, result.scores["strict"], result.reason


PASS = (1, 1, "Every rule is met.")
OFF_PAGE = (1, 0, "Passes, but not strictly; off_page: next_cursor")
UNGROUNDED = (0, 0, "ungrounded: next_cursor")


@pytest.mark.parametrize(
    "answer",
    [
        GOOD,
        GOOD.replace("\n", "\r\n"),
        f"Before:\n```python\npage = 1\n```\nAfter:\n```py\n{GOOD}```\n```\n\n```\nDone.",
        f"Here it is: ```python\n{GOOD}```",
        f"~~~python\n{GOOD}~~~",
        f"1. The file:\n   ```python\n   # source: {URL}\n   next_cursor = 1\n   ```",
        f'"""Use:\n```\nrun()\n```\n"""\n{GOOD}',
        f'````python\n"""Use:\n```\nrun()\n```\n"""\n{GOOD}````',
        f"# Source: [the guide]({URL}).\nx = 1\n\n# A remark.\nnext_cursor = 1",
        f"# source: {URL}\n# source: {OTHER}\nget(next_cursor=1, other=2)",
        GOOD + 'assert (1, "\\d" is 1)',
    ],
)
@pytest.mark.filterwarnings("error")
def test_the_file_is_found_in_the_reply(answer):
    assert outcome(answer, call()) == PASS


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (" \n", "empty: "),
        (f"```python\n{GOOD}", "empty: "),
        (f"```python\n{GOOD}```\nOr rather:\n```python\npage =", "empty: "),
        ("I could not find it.", "syntax: "),
        (GOOD + "return 1", "syntax: 'return' outside function (line 3)"),
        (GOOD + "\0", "syntax: "),
        (GOOD + "'\ud800'", "syntax: "),
        (GOOD + "-" * 100_000 + "1", "syntax: "),
        (GOOD + "a" + ".b" * 100_000, "syntax: "),
        (GOOD.replace("next_cursor", "NEXT_CURSOR"), "missing: next_cursor"),
        (f"# source: {URL}#next_cursor\npage = 1  # next_cursor", "missing: next_cursor"),
        (f"next_cursor = 1  # source: {URL}", "uncited: next_cursor"),
        (f"next_cursor = 1\n# source: {URL}", "uncited: next_cursor"),
        (f"# Licence: {URL}\nnext_cursor = 1", "uncited: next_cursor"),
        (f'"""\n# source: {URL}\n"""\nnext_cursor = 1', "uncited: next_cursor"),
    ],
    ids=lambda value: ascii(value[-30:]),
)
def test_a_failure_names_its_rule(answer, reason):
    result = grade(answer, call())
    assert (result.score, result.scores) == (0, {"strict": 0})
    assert result.reason.startswith(reason)


def test_each_token_is_reported():
    task = Task(id="t", question="?", gold=("has_more", "page_size", "next_cursor"))
    assert grade(f"page_size = 1\n{GOOD}", task=task).reason == (
        "missing: has_more; uncited: page_size; ungrounded: next_cursor"
    )


def test_the_file_is_never_run():
    assert outcome(GOOD.replace("page = get(next_cursor=1)", "open('next_cursor', 'w')"), call()) == PASS
    assert not Path("next_cursor").exists()


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ([call("fetch")], PASS),
        ([call(text="About paging."), call("fetch")], PASS),
        ([call(text="About paging.")], OFF_PAGE),
        ([call(url=OTHER)], OFF_PAGE),
        ([call(url=OTHER, text=f"See {URL}.")], OFF_PAGE),
        ([], UNGROUNDED),
        ([call(url=OTHER, text="Nothing.", query=f"next_cursor {URL}")], UNGROUNDED),
        ([call("fetch", fault=Fault.PAGE, hits=[], shown=f"Error: cannot read {URL}")], UNGROUNDED),
        ([call("fetch", url=f"{OTHER}#next_cursor", text="Nothing.", query="next_cursor")], UNGROUNDED),
        ([call(kept_hits=0)], UNGROUNDED),
        ([call(url=OTHER, kept_chars=8)], UNGROUNDED),
    ],
)
def test_only_what_the_model_was_shown_is_evidence(calls, expected):
    assert outcome(GOOD, *calls) == expected


@pytest.mark.parametrize(
    ("seen", "same"),
    [
        ("http://WWW.Example.com/docs/v1/?b=2&a=1#top", True),
        ("https://example.com/%64ocs/v1?a=1&b=2", True),
        ("https://example.com/docs/v10?a=1&b=2", False),
        ("https://example.com/docs/v1/more?a=1&b=2", False),
        ("https://example.com/docs?a=1&b=2", False),
        ("https://example.com/Docs/v1?a=1&b=2", False),
        ("https://example.com/docs/v1?a=1&b=3", False),
        ("https://example.com/docs/v1", False),
        ("https://[broken", False),
    ],
)
def test_a_url_grounds_only_the_same_page(seen, same):
    assert grade(GOOD, call(url=seen, text="About paging.")).score == same


def test_a_version_in_a_token_is_matched_whole():
    task = Task(id="t", question="?", gold=("/api/v1",))
    assert grade(f"# source: {URL}\nget('/api/v10')", call(), task=task).reason == "missing: /api/v1"
    answer = f"# source: {URL}\nget('/api/v1/users')"
    assert grade(answer, call(url=OTHER, text="GET /api/v10"), task=task).reason == "ungrounded: /api/v1"


def test_the_citation_is_the_nearest_above_the_last_use():
    assert outcome(f"{GOOD}# source: {OTHER}\nnext_cursor = 2", call()) == OFF_PAGE


def test_a_ticket_may_waive_citations():
    task = TASK.model_copy(update={"expected": {"cite_urls": False}})
    assert outcome("next_cursor = 1", call(url=OTHER), task=task) == PASS
    assert outcome("next_cursor = 1", task=task) == OFF_PAGE


def test_a_gold_token_in_a_query_is_flagged_and_not_penalised():
    result = grade(GOOD, call(query="acme NEXT_CURSOR"), call(query="acme paging"))
    assert result.score == 1
    assert result.details == {"gold_token_queries": 1, "flagged_queries": ["acme NEXT_CURSOR"]}


def test_evidence_needs_every_token():
    task = Task(id="t", question="?", gold=("has_more", "next_cursor"))
    assert judge().evidence(task, "next_cursor and has_more") is True
    assert judge().evidence(task, "next_cursor and has more") is False


PIECES = ["```", "~~~", "\n", "\r", "\f", " ", "\\", '"""', "'", "(", "#", "# source: ", URL, "next_cursor"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join))
def test_nothing_passes_without_evidence(answer):
    assert grade(answer).score == grade(GOOD + answer).score == 0


def test_check_finds_a_failing_gold_file_and_a_passing_starter():
    task = TASK.model_copy(update={"expected": {"gold_code": "page = 1", "starter_code": "next_cursor = 1"}})
    assert judge().check(task) == [
        "the gold file fails (missing: next_cursor)",
        "the starter already has every gold token",
    ]
    assert judge().check(TASK) == ["there is no gold file"]


def test_the_public_tickets_gold_files_pass_and_their_starters_fail(public_data):
    path = public_data / "openbenchmarks-code" / "questions.excerpt.jsonl"
    tasks = list(registry.build(Loader, {"loader": "tickets", "path": path}, "dataset").load())
    assert len(tasks) == 4
    for task in tasks:
        (token,) = task.gold
        evidence = call(url=task.urls[0], text=f"Call {token}.")
        assert outcome(task.expected["gold_code"], evidence, task=task) == PASS
        assert outcome(task.expected["gold_code"], task=task) == (0, 0, f"ungrounded: {token}")
        assert outcome(task.expected["starter_code"], evidence, task=task) == (0, 0, f"missing: {token}")
        assert judge().check(task) == []
