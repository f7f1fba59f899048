"""A log of bare queries, with no answers, goes to a decision with one command."""

from pathlib import Path

import pytest

import evalcore
from tests.emulators.openai import text_of
from tests.emulators.serper import Serper
from tests.emulators.tavily import Tavily
from tests.emulators.vendor import PAGES


@pytest.mark.slow
def test_copies_count_once_and_blanks_and_very_long_lines_do_not_stop_it(cli, serve, exa, openai):
    useful, useless = PAGES[:1], PAGES[1:]
    tavily, serper = serve(Tavily()), serve(Serper())
    exa.search = lambda query: useless if "popular" in query else useful
    tavily.search = lambda query: useful if "popular" in query or query[-1] in "13579" else useless
    serper.search = lambda query: useless
    openai.reply = lambda messages, tools: "YES" if "at most 50 items" in text_of(messages) else "NO"
    queries = [f"widget size {number}" for number in range(18)]
    queries += ["the popular widget", "The popular  widget"] * 3
    queries += ["widget " * 3000, "x" * 50_000]
    Path("log.txt").write_text("\n\n".join(queries))

    result = cli(
        "-m",
        "vendor=exa,tavily,serper",
        *("dataset=file", "dataset.path=log.txt", "solver=retrieve", "judge=relevance"),
        *("vendor.rps=null", "judge.model.client=http", "max_lag_ms=null", "out=sweep"),
    )

    assert result.code == 0
    sweep = evalcore.load("sweep")
    assert sweep.summary["tasks_with_score"].tolist() == [21] * 3
    assert (sweep.summary["score"] * 21).round().tolist() == [20, 10, 0]
    assert sweep.decision.pick == "exa_auto"
    assert "26 questions that count as 21" in " ".join(result.out.split())
