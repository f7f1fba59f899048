import pytest

from evalcore import Hit
from tests.emulators.openai import calls
from tests.folders import Cell, Run, task, write_sweep


def in_order(text, *parts):
    places = [text.index(part) for part in parts]
    return places == sorted(places)


def test_an_agents_trial_reads_from_its_queries_to_its_verdict(cli, questions, exa, openai):
    def reply(messages, tools):
        search = ("web_search", {"query": "widget capacity"})
        fetch = ("web_fetch", {"url": "https://example.com/gone"})
        return "50" if messages[-1]["role"] == "tool" else calls(search, fetch) | {"content": "Let me look."}

    openai.reply = reply
    how = ["solver=agent", "budget=search_fetch", "budget.hits=1", "model.client=http", "judge=exact"]
    assert cli("vendor=exa", *how, *questions(1)).code == 0
    out = cli("show", "sweep", "t0").out
    steps = ["Let me look.", "widget capacity", "Widget API", "at most 50 items", "example.com/gone", "page:"]
    assert in_order(out, "How many items fit widget 0?", *steps, "Answer  50", "exact: 100%")
    assert '"query"' not in out and '"url"' not in out


def test_every_cell_and_repeat_is_shown_with_what_went_wrong(cli):
    lost = Run(0, cause="cut_by_budget", flags=("benchmark_in_hits",))
    failed = Run(0, status="vendor_error", error="HTTP 503")
    write_sweep([Cell("a", [[1, lost]]), Cell("b", [[failed, Run(status="missing")]])])
    out = cli("show", "sweep", "t0").out
    assert in_order(
        out, "a, repeat 1", "a, repeat 2", "cut by our budget", "benchmark", "HTTP 503", "Not run"
    )


def test_hits_are_excerpts_around_the_gold_unless_asked_for_in_full(cli):
    hit = Hit(url="https://example.com", text=f"start {'filler ' * 100}right {'filler ' * 100}end unseen")
    search = {"kind": "search", "hits": [hit, hit], "kept_hits": 1, "kept_chars": len(hit.text) - 7}
    write_sweep([Cell("a", [Run(0, calls=[search])])])
    brief, full = (cli("show", "sweep", "t0", *option).out for option in ([], ["--full"]))
    assert "filler right filler" in " ".join(brief.split()) and "start" not in brief
    assert "start" in full and "end" in full and "unseen" not in full
    assert "1 of 2 hits kept" in brief


def test_other_peoples_text_cannot_steer_the_terminal(cli):
    text = "[bold]\x1b]0;title\x07:smile:"
    search = {"kind": "search", "request": {"query": text}, "hits": [Hit(url=text, title=text, text=text)]}
    run = Run(answer=text, calls=[search | {"kept_hits": 1}])
    write_sweep([Cell("a", [run], tasks=[task(0, question=text)])])
    out = cli("show", "sweep", "t0").out
    assert "\x1b" not in out and out.count("[bold]\ufffd]0;title\ufffd:smile:") == 7


@pytest.mark.parametrize(
    ("wanted", "code", "expected"),
    [
        ("t1", 0, "Question 1?"),
        ("QUESTION  11", 0, "t11"),
        ("Question 1", 2, "3 questions hold"),
        ("t111", 2, "nearest ids: t11"),
    ],
)
def test_a_task_is_found_by_id_or_by_a_unique_piece_of_its_question(cli, wanted, code, expected):
    write_sweep([Cell("a", [1] * 12)])
    result = cli("show", "sweep", wanted)
    assert result.code == code and expected in result.out + result.err
